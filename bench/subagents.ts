// How much longer eight subagents take than one, when their model takes a second. Build first.
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { scriptedModel, type Step } from '../test/support/scripted-model.ts';

const MODEL_MS = 1000;
const ROUNDS = 5;
const TARGET = 1.3;

const sizes = Array.from({ length: ROUNDS }, () => [1, 8]).flat();
/** When each of the parent's requests arrived. Between two lies one batch of children. */
const arrivals: number[] = [];

const child: Step = () => sleep(MODEL_MS, { text: 'Found it.' });
const batch = (size: number): Step[] => [
  () => {
    arrivals.push(performance.now());
    const calls = Array.from({ length: size }, () => ({ tool: 'task', args: { prompt: 'Look around.' } }));
    return { text: 'Next.', calls };
  },
  ...Array.from({ length: size }, () => child),
];

const model = await scriptedModel([...sizes, 0].flatMap(batch));
const home = await mkdtemp(join(tmpdir(), 'berth-bench-'));
try {
  const config = { model: 'local/scripted', providers: { local: model.provider } };
  await writeFile(join(home, 'config.json'), JSON.stringify(config));
  await promisify(execFile)(process.execPath, [join(import.meta.dirname, '../dist/berth.js'), 'run', 'Go.'], {
    cwd: home,
    env: { HOME: home, BERTH_HOME: home },
  });
} finally {
  await model.close();
  await rm(home, { recursive: true });
}

function medianMs(size: number): number {
  const times = arrivals.slice(1).map((end, index) => end - (arrivals[index] ?? NaN));
  return (
    times.filter((_, index) => sizes[index] === size).sort((a, b) => a - b)[Math.floor(ROUNDS / 2)] ?? NaN
  );
}

const [one, eight] = [medianMs(1), medianMs(8)];
console.log(`One subagent: ${one.toFixed(0)} ms. Eight: ${eight.toFixed(0)} ms. Medians of ${ROUNDS}.`);
console.log(`Ratio: ${(eight / one).toFixed(2)} (at most ${TARGET})`);
process.exitCode = eight / one <= TARGET ? 0 : 1;
