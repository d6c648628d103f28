import assert from 'node:assert/strict';
import { once } from 'node:events';
import { berth } from '../harness/agents.ts';
import { type Figure, type Measure, median } from '../harness/figures.ts';
import { runAgent } from '../harness/run.ts';
import { scratch } from '../harness/scratch.ts';

const TURNS = 1000;
/** Long enough to take in a few compactions. */
const SPAN = 50;
/** Loaded into the CLI, to answer each message with the bytes that are alive. */
const PROBE = `data:text/javascript,process.on('message', () => { gc(); process.send(process.memoryUsage().heapUsed); }); process.channel.unref();`;

/** Whether a turn's time and the live heap grow in a long chat that is compacted as it goes. */
export const measure: Measure = async () => {
  const lines = Array.from({ length: 2 * TURNS }, (_, n) => `Line ${n + 1}: `.padEnd(39, '.'));
  const cwd = scratch({ 'notes.txt': lines.join('\n') });
  const turnMs: number[] = [];
  const heapMiB: number[] = [];
  let answeredAt = 0;

  const probed = berth({ contextWindow: 64_000, nodeFlags: ['--expose-gc', '--import', PROBE] });
  await runAgent({ ...probed, ipc: true }, cwd, async ({ body, agent }) => {
    // A request for a summary offers no tools.
    if (!body.includes('"input_schema"')) return {};
    const turn = turnMs.push(performance.now() - answeredAt);
    assert.ok(turn === 1 || body.includes(`Line ${turn + 248}: `), 'The last read is missing.');
    if ((turn > 100 - SPAN && turn <= 100) || turn > TURNS - SPAN) {
      agent.send('measure');
      heapMiB.push(Number((await once(agent, 'message'))[0]) / 2 ** 20);
    }
    answeredAt = performance.now();
    const read = { name: 'read', input: { path: 'notes.txt', offset: turn, limit: 250 } };
    return { calls: turn < TURNS ? [read] : [], tokens: Math.ceil(body.length / 4) };
  });
  assert.equal(turnMs.length, TURNS);

  const compare = (name: string, unit: string, early: number[], late: number[]): Figure => ({
    name: `${name} at turn 1,000`,
    unit,
    value: median(late),
    baseline: { name: 'at turn 100', value: median(early), atMost: 1.3 },
  });
  return [
    compare('Time a turn', 'ms', turnMs.slice(100 - SPAN, 100), turnMs.slice(-SPAN)),
    compare('Live heap', 'MiB', heapMiB.slice(0, SPAN), heapMiB.slice(SPAN)),
  ];
};
