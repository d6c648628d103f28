import { claudeModel } from '../../core/claude/choice.ts';
import type { Runtime } from '../../core/runtime.ts';
import { askWayForward, modelItems, pick, whileWaiting } from './questions.ts';

const MODELS = [
  { id: 'default', description: 'the one that Claude Code picks for your plan' },
  { id: 'opus', description: 'the latest Opus' },
  { id: 'sonnet', description: 'the latest Sonnet' },
  { id: 'haiku', description: 'the latest Haiku' },
];

/** The Claude Code step of `Select Model…`. */
export async function fromClaudeCode(runtime: Runtime): Promise<string | undefined> {
  const problem = await whileWaiting('Looking for Claude Code…', runtime.models.check(claudeModel()));
  if (problem)
    return (
      (await askWayForward('Claude Code is not ready', problem, ['Try Again'])) && fromClaudeCode(runtime)
    );
  const chosen = await pick(modelItems(MODELS), 'A model for Claude Code');
  return chosen && claudeModel(chosen.id);
}
