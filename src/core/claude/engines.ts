import type { Engine, EngineRun } from '../agent/engine.ts';
import type { Models } from '../agent/models/models.ts';
import type { Environment } from '../system/child.ts';
import { claudeModelId } from './choice.ts';

/** Hands a run to the engine of its model, also when that changes on the way. Each loads on first use. */
export function engineByModel(models: Models, env: Environment): Engine {
  const isOnClaude = (run: EngineRun): boolean => claudeModelId(run.model().ref) !== undefined;
  let claude: Promise<Engine> | undefined;
  const load = (onClaude: boolean): Promise<Engine> =>
    onClaude
      ? (claude ??= import('./engine.ts').then(({ ClaudeEngine }) => new ClaudeEngine(env)))
      : import('../agent/native/engine.ts').then(({ nativeEngine }) => nativeEngine(models));

  return {
    async run(run) {
      for (;;) {
        const onClaude = isOnClaude(run);
        try {
          return await (await load(onClaude)).run(run);
        } catch (error) {
          // An engine fails on a model that is not its own.
          if (run.signal.aborted || isOnClaude(run) === onClaude) throw error;
        }
      }
    },
    compact: async (run, instructions) => (await load(isOnClaude(run))).compact?.(run, instructions),
  };
}
