import { expect, test } from 'vitest';
import { TIME_LIMITS } from '../../src/core/extensions/time-limits.ts';
import { MCP_TIME_LIMITS } from '../../src/core/mcp/pool/spec.ts';
import { openLane } from './lane.ts';
import { heapMiB, IS_SOAK, openFiles, report } from './measure.ts';
import { EVERY_FAULT, planFaults } from './plan.ts';
import type { Order } from './stage.ts';

const FAULTS = IS_SOAK ? 10_000 : 300;
/** Most faults end in a wait, so several runtimes take them side by side. */
const LANES = 6;
const CALL_MS = 300;
/** Code that is compiled as it grows hot stays on the heap, so the first half of the faults is a warm-up. */
const HEAP_SLACK_MIB = 5;

Object.assign(TIME_LIMITS, {
  handshake: 1500,
  tool: CALL_MS,
  shutdown: 200,
  idle: 400,
  restarts: [1, 1, 1],
  stable: 0,
});
Object.assign(MCP_TIME_LIMITS, { start: 1500, call: CALL_MS, ping: CALL_MS, backoff: 1, longestBackoff: 10 });

async function inject(lanes: Awaited<ReturnType<typeof openLane>>[], faults: Order[]) {
  const queue = faults.values();
  await Promise.all(
    lanes.map(async (lane) => {
      for (const fault of queue) await lane.inject(fault);
    }),
  );
}

test(`every promise holds across ${FAULTS} faults`, { timeout: IS_SOAK ? 3_600_000 : 300_000 }, async () => {
  // The first use of anything loads code, and opens files that stay open.
  const first = await openLane(CALL_MS);
  await inject(
    [first],
    EVERY_FAULT.filter(({ kind }) => ['500', 'flood requests'].includes(kind)),
  );
  await first.close();
  const plan = await planFaults(FAULTS);
  const filesBefore = openFiles();

  const lanes = [];
  while (lanes.length < LANES) lanes.push(await openLane(CALL_MS));
  const heapBefore = await heapMiB();
  await inject(lanes, plan.slice(0, FAULTS / 2));
  const heapHalfway = await heapMiB();
  await inject(lanes, plan.slice(FAULTS / 2));
  const heapAfter = await heapMiB();
  await Promise.all(lanes.map((lane) => lane.close()));

  const verdicts = await Promise.all(lanes.map((lane) => lane.judge()));
  const [calls, writes] = ['calls', 'writes'].map((name) =>
    verdicts.reduce((sum, each) => sum + each[name], 0),
  );
  expect.soft(verdicts.flatMap(({ breaches }) => breaches)).toEqual([]);
  expect.soft(writes).toBeGreaterThan(0);
  expect.soft(heapAfter - heapHalfway).toBeLessThan(HEAP_SLACK_MIB);
  await expect.poll(() => lanes.flatMap((lane) => lane.processes()), { timeout: 10_000 }).toEqual([]);
  await expect.poll(openFiles, { timeout: 10_000 }).toBeLessThanOrEqual(filesBefore);
  report(
    `${FAULTS} faults of ${EVERY_FAULT.length} kinds and places, in ${calls} calls with ${writes} kv writes`,
  );
  report(
    `heap: ${heapBefore.toFixed(1)} MiB, ${heapHalfway.toFixed(1)} halfway, then ${heapAfter.toFixed(1)}; open files: ${filesBefore}, then ${openFiles()}`,
  );
});
