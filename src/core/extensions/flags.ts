import { didYouMean } from '../system/suggest.ts';

/** A warning for each flag that the user set and the extension does not declare, if it declares any. */
export function flagWarnings(extension: string, given: object, declared: ReadonlySet<string>): string[] {
  if (declared.size === 0) return [];
  return Object.keys(given)
    .filter((flag) => !declared.has(flag))
    .map((flag) => {
      const meant = didYouMean(flag, [...declared]);
      const hint = meant ? `Did you mean "${meant}"?` : `It has: ${[...declared].join(', ')}.`;
      return `extensionFlags sets "${flag}", which is not a flag of ${extension}. ${hint}`;
    });
}
