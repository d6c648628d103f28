// Whether a turn's time and the memory in use grow from 100 turns to 1,000 in one saved chat. Build first.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scriptedModel, type Step } from '../test/support/scripted-model.ts';

const TURNS = 1000;
/** Long enough to take in a few compactions. */
const SPAN = 50;
const TARGET = 1.3;
/** Loaded into the CLI, to answer each message with the bytes that are alive. */
const PROBE = `data:text/javascript,process.on('message', () => { gc(); process.send(process.memoryUsage().heapUsed); }); process.channel.unref();`;

const turnMs: number[] = [];
const heapBytes: number[] = [];
let answeredAt = 0;

const step: Step = async (request) => {
  model.requests.length = 0;
  if (!request.tools) return { text: 'Notes.' };
  turnMs.push(performance.now() - answeredAt);
  const turn = turnMs.length;
  if ((turn > 100 - SPAN && turn <= 100) || turn > TURNS - SPAN) {
    cli.send('measure');
    heapBytes.push(Number((await once(cli, 'message'))[0]));
  }
  const tokens = Math.ceil(JSON.stringify(request).length / 4);
  answeredAt = performance.now();
  return turn < TURNS
    ? { tool: 'read', args: { path: 'notes.txt', offset: turn, limit: 250 }, tokens }
    : { text: 'Done.' };
};

const model = await scriptedModel(Array.from({ length: TURNS * 2 }, () => step));
const home = await mkdtemp(join(tmpdir(), 'berth-bench-'));
const config = {
  model: 'local/scripted',
  providers: { local: { ...model.provider, contextWindow: 64_000 } },
};
await writeFile(join(home, 'config.json'), JSON.stringify(config));
await writeFile(join(home, 'notes.txt'), 'A line that is forty characters long...\n'.repeat(2000));
const berth = join(import.meta.dirname, '../dist/berth.js');
const cli = spawn(
  process.execPath,
  ['--expose-gc', '--import', PROBE, berth, 'run', 'Go.', '--max-turns', `${TURNS}`],
  {
    cwd: home,
    env: { HOME: home, BERTH_HOME: home },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  },
);
await once(cli, 'exit');
await model.close();
await rm(home, { recursive: true });
if (cli.exitCode !== 0) throw new Error(`The run failed after ${turnMs.length} turns.`);

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[SPAN / 2] ?? NaN;
const megabytes = heapBytes.map((bytes) => bytes / 2 ** 20);
for (const [name, unit, early, late] of [
  ['Time per turn', 'ms', median(turnMs.slice(100 - SPAN, 100)), median(turnMs.slice(-SPAN))],
  ['Live heap', 'MiB', median(megabytes.slice(0, SPAN)), median(megabytes.slice(SPAN))],
] as const) {
  const ratio = `${(late / early).toFixed(2)} (at most ${TARGET})`;
  console.log(
    `${name}: ${early.toFixed(1)} ${unit} at 100 turns, ${late.toFixed(1)} at ${TURNS}. Ratio: ${ratio}`,
  );
  if (!(late / early <= TARGET)) process.exitCode = 1;
}
