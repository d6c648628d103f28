import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { berth } from '../harness/agents.ts';
import { interleave, type Measure, median } from '../harness/figures.ts';
import { runAgent } from '../harness/run.ts';
import { scratch } from '../harness/scratch.ts';

const MODEL_MS = 1000;
const TASK = { name: 'task', input: { prompt: 'Look around.' } };

/** How much longer eight subagents take than one, when their model takes a second. */
export const measure: Measure = async () => {
  const [agent, cwd] = [berth(), scratch()];

  /** Between the parent's two requests lie those of its children. */
  async function batchMs(size: number): Promise<number> {
    const arrivals: number[] = [];
    await runAgent(agent, cwd, ({ body, turn, elapsedMs }) => {
      if (turn > 0 && turn <= size) return sleep(MODEL_MS, {});
      arrivals.push(elapsedMs);
      if (turn === 0) return { calls: Array.from({ length: size }, () => TASK) };
      assert.equal(body.toString().match(/Done\./g)?.length, size, 'A report is missing.');
      return {};
    });
    const [asked = NaN, answered = NaN] = arrivals;
    return answered - asked;
  }

  const { one, eight } = await interleave(5, { one: () => batchMs(1), eight: () => batchMs(8) });
  const baseline = { name: 'one', value: median(one), atMost: 1.3 };
  return [{ name: 'Eight subagents', unit: 'ms', value: median(eight), baseline }];
};
