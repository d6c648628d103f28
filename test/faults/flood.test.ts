import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { unlessAborted } from '../../src/core/system/abort.ts';
import { throttledLog } from '../../src/core/system/throttle.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { heapMiB, IS_SOAK, report } from './measure.ts';
import { installUnruly, openRuntime } from './stage.ts';

const FLOOD_MS = IS_SOAK ? 3000 : 100;
const OF_BOTH = ['stderr', 'stdout', 'logs', 'progress', 'notifications', 'requests', 'questions'];
const FLOODS = [
  ...[...OF_BOTH, 'registrations'].map((what) => ['worker', what]),
  ...OF_BOTH.map((what) => ['server', what]),
];

test(
  'a flood keeps no healthy call from completing, and fills neither the heap nor the log',
  { timeout: 300_000 },
  async () => {
    const home = scratchFolder();
    const unruly = installUnruly(home);
    let logged = 0;
    const { runtime, work } = await openRuntime(home, {
      log: throttledLog((_level, _message, source) => source && logged++),
      // The user is away, so questions pile up.
      ui: {
        request: async (_, { kind }, signal) =>
          kind === 'notify' ? {} : unlessAborted(new Promise(() => {}), signal),
      },
    });
    onTestFinished(() => runtime.close());

    /** Calls through both guards, with a pause between them so that an idle host is mostly idle. */
    async function watch(owner: string) {
      const delay = monitorEventLoopDelay({ resolution: 1 });
      delay.enable();
      let calls = 0;
      for (const end = Date.now() + FLOOD_MS; Date.now() < end || calls < 5; calls++) {
        expect(await work(owner, 'healthy')).toMatchObject({ status: 'ok' });
        await sleep(10);
      }
      delay.disable();
      return `p99 delay ${(delay.percentile(99) / 1e6).toFixed(1)} ms, ${calls} healthy calls`;
    }

    report(`idle: ${await watch('worker')}`);
    for (const [role, what] of FLOODS) {
      const [heap, began] = [await heapMiB(), Date.now()];
      logged = 0;
      writeFiles(unruly.folder, { flood: '' });
      unruly.order({ role, stage: 'call', kind: `flood ${what}` });
      const flooding = work(role, 'flood');
      await expect.poll(unruly.isOrderWaiting, { timeout: 20_000 }).toBe(false);

      const figures = await watch(role === 'worker' ? 'server' : 'worker');
      const growth = (await heapMiB()) - heap;
      report(`${role} floods ${what}: ${figures}, heap ${growth.toFixed(1)} MiB more`);
      expect.soft(growth, `heap in a flood of ${what} by ${role}`).toBeLessThan(32);
      expect.soft(logged, `log in a flood of ${what} by ${role}`).toBeLessThan(5000 + (Date.now() - began));

      rmSync(join(unruly.folder, 'flood'));
      await (role === 'server' ? runtime.mcp.restart(role) : runtime.extensions.host.reload(role));
      await flooding;
    }
  },
);
