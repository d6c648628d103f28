import { berth, claudeCode, pi } from '../harness/agents.ts';
import { interleave, type Measure, medianOf } from '../harness/figures.ts';
import { readFiles } from '../harness/run.ts';

/** From the start of the process to its first request. */
export const measure: Measure = async () => {
  const agents = { berth: berth(), pi: pi(), claude: claudeCode() };
  const runs = await interleave(15, {
    berth: () => readFiles(agents.berth, 1),
    pi: () => readFiles(agents.pi, 1),
    claude: () => readFiles(agents.claude, 1),
    firstEver: () => readFiles(berth(), 1),
  });
  const ms = (name: keyof typeof runs): number => medianOf(runs[name], 'firstRequestMs');
  const ours = { name: 'To the first request', unit: 'ms', value: ms('berth') };
  return [
    { ...ours, baseline: { name: 'pi', value: ms('pi'), atMost: 0.5 } },
    { ...ours, baseline: { name: 'Claude Code', value: ms('claude') } },
    { name: 'The same in a new HOME, with no compile cache', unit: 'ms', value: ms('firstEver') },
  ];
};
