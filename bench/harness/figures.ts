/** One comparison made within a run. With no `baseline` it is a plain figure. */
export interface Figure {
  name: string;
  unit: string;
  value: number;
  baseline?: { name: string; value: number; atMost?: number };
}

export type Measure = () => Promise<Figure[]>;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export function medianOf<Field extends string>(results: Record<Field, number>[], field: Field): number {
  return median(results.map((result) => result[field]));
}

/**
 * Runs the rivals in turn, so that a busy spell falls on all alike, and returns the results of each.
 * A first round, which fills their caches, is not counted.
 */
export async function interleave<Name extends string, T>(
  rounds: number,
  rivals: Record<Name, () => Promise<T>>,
): Promise<Record<Name, T[]>> {
  const runs = Object.entries<() => Promise<T>>(rivals).map(([name, run]) => ({
    name,
    run,
    results: [] as T[],
  }));
  for (let round = 0; round <= rounds; round++)
    for (const { run, results } of round % 2 ? runs : runs.toReversed()) results.push(await run());
  return Object.fromEntries(runs.map(({ name, results }) => [name, results.slice(1)])) as Record<Name, T[]>;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function isMet({ value, baseline }: Figure): boolean {
  return baseline?.atMost === undefined || value / baseline.value <= baseline.atMost;
}

export function describe(figure: Figure): string {
  const { name, unit, value, baseline } = figure;
  const shown = (number: number): string => `${Number(number.toPrecision(3))} ${unit}`;
  if (!baseline) return `${name}: ${shown(value)}`;
  const { atMost } = baseline;
  const verdict =
    atMost === undefined
      ? ''
      : ` (at most ${Number(atMost.toPrecision(3))}: ${isMet(figure) ? 'met' : 'MISSED'})`;
  const ratio = (value / baseline.value).toPrecision(3);
  return `${name}: ${shown(value)}; ${baseline.name}: ${shown(baseline.value)}. Ratio ${ratio}${verdict}`;
}
