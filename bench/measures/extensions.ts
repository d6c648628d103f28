import { berth } from '../harness/agents.ts';
import { bareGuard } from '../harness/bare-guard.ts';
import { interleave, type Measure, median } from '../harness/figures.ts';
import { Guards } from '../harness/guards.ts';
import { readFiles } from '../harness/run.ts';

/** What twenty extensions that each take 300 ms to answer add to the time before the first request. */
export const measure: Measure = async () => {
  const guards = new Guards(20, 300);
  const agents = { twenty: berth({ guards }), none: berth() };
  const { twenty, none, bare } = await interleave(9, {
    twenty: async () => (await readFiles(agents.twenty, 1, guards)).firstRequestMs,
    none: async () => (await readFiles(agents.none, 1)).firstRequestMs,
    async bare() {
      const started = performance.now();
      const children = guards.argumentLists.map(bareGuard);
      await Promise.all(children.map((child) => child.request('initialize')));
      const ms = performance.now() - started;
      await Promise.all(children.map((child) => child.close()));
      guards.assertAsked(0);
      return ms;
    },
  });
  const baseline = { name: 'a bare concurrent spawn', value: median(bare), atMost: 1.3 };
  return [{ name: 'Starting 20 extensions', unit: 'ms', value: median(twenty) - median(none), baseline }];
};
