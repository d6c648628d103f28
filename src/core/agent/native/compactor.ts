import { normalizeContext } from '@earendil-works/pi-ai';
import { Compactor } from '../compactor.ts';
import { ContextOverflow, type EngineRun, RunFailure } from '../engine.ts';
import type { ModelRequest } from './attempt.ts';
import type { Chosen } from './chosen.ts';
import { piSystemMessage, toAnswer, toPiMessage } from './messages.ts';
import { send } from './send.ts';
import { filledWindow } from './small-window.ts';

const UNSEEN_TURN: ModelRequest['turn'] = { delta: () => undefined, responded: () => undefined };

export function nativeCompactor(run: EngineRun, firstRetryDelayMs: number): Compactor<Chosen> {
  return new Compactor(run, async ({ model, resolved, contextWindow }: Chosen, system, text) => {
    const context = normalizeContext({
      messages: [piSystemMessage(system, []), toPiMessage({ role: 'user', text })],
    });
    const request = { run, turn: UNSEEN_TURN, model, context, reasoning: undefined };
    const { message, failure } = await send(request, resolved, firstRetryDelayMs);
    const answer = toAnswer(message, []);
    run.report({ type: 'usage', usage: answer.usage });
    if (failure) throw failure;
    if (message.stopReason === 'length' && filledWindow(message, contextWindow))
      throw new ContextOverflow("The summary did not fit the model's context window.");
    if (message.stopReason === 'length')
      throw new RunFailure('error', "The summary was cut off at the model's output limit.");
    if (!answer.text.trim()) throw new RunFailure('error', 'The model gave an empty summary.');
    return answer.text;
  });
}
