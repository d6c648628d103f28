import { berth, claudeCode, pi } from '../harness/agents.ts';
import { interleave, type Measure, medianOf } from '../harness/figures.ts';
import { Guards } from '../harness/guards.ts';
import { readFiles } from '../harness/run.ts';

const TURNS = 100;

/** A turn with five guards, against pi with none and Claude Code with five command hooks. */
export const measure: Measure = async () => {
  const guards = new Guards(5);
  const agents = { berth: berth({ guards }), pi: pi(), claude: claudeCode(), hooked: claudeCode(guards) };
  const quick = await interleave(9, {
    berth: () => readFiles(agents.berth, TURNS, guards),
    pi: () => readFiles(agents.pi, TURNS),
    claude: () => readFiles(agents.claude, TURNS),
  });
  // Fewer rounds, since one of Claude Code's takes half a minute.
  const slow = await interleave(3, {
    berth: () => readFiles(agents.berth, TURNS, guards),
    hooked: () => readFiles(agents.hooked, TURNS, guards),
  });
  const ours = { name: 'A turn with 5 guards', unit: 'ms', value: medianOf(quick.berth, 'turnMs') };
  return [
    { ...ours, baseline: { name: 'pi with none', value: medianOf(quick.pi, 'turnMs'), atMost: 1 } },
    { ...ours, baseline: { name: 'Claude Code with none', value: medianOf(quick.claude, 'turnMs') } },
    {
      ...ours,
      value: medianOf(slow.berth, 'turnMs'),
      baseline: { name: 'Claude Code with 5 hooks', value: medianOf(slow.hooked, 'turnMs'), atMost: 1 / 25 },
    },
  ];
};
