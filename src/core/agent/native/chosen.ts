import { clampThinkingLevel, type ModelThinkingLevel } from '@earendil-works/pi-ai';
import type { EngineRun } from '../engine.ts';
import type { Models, ResolvedModel } from '../models/models.ts';
import type { ModelRequest } from './attempt.ts';
import { piModel } from './catalog.ts';

const THINKING_LEVELS: ModelThinkingLevel[] = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

export interface Chosen {
  resolved: ResolvedModel;
  model: ModelRequest['model'];
  thinkingLevel: ModelThinkingLevel;
  contextWindow: number | undefined;
}

/** `sees` is what to assume of a model that the catalog does not know. */
export async function chooseModel(run: EngineRun, models: Models, sees = false): Promise<Chosen> {
  const { ref, thinking } = run.model();
  const resolved = await models.resolve(ref);
  const asked = THINKING_LEVELS.find((level) => level === thinking);
  const model = await piModel(resolved, { thinks: asked !== undefined && asked !== 'off', sees });
  return {
    resolved,
    model,
    thinkingLevel: clampThinkingLevel(model, asked ?? 'medium'),
    contextWindow: model.contextWindow || undefined,
  };
}
