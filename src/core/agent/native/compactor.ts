import { normalizeContext } from '@earendil-works/pi-ai';
import { safeErrorText } from '../../system/errors.ts';
import { canCompact, compact, isNearlyFull } from '../compaction.ts';
import { type ContextOverflow, type EngineRun, RunFailure } from '../engine.ts';
import type { CompactionReason } from '../events.ts';
import type { ModelRequest } from './attempt.ts';
import type { Chosen } from './chosen.ts';
import { piSystemMessage, toAnswer, toPiMessage } from './messages.ts';
import { send } from './send.ts';

const UNSEEN_TURN: ModelRequest['turn'] = { delta: () => undefined, responded: () => undefined };

/** Decides when one run's conversation is compacted, and has its model write the summary. */
export class Compactor {
  private justCompacted = false;
  private futile = false;

  constructor(
    private readonly run: EngineRun,
    private readonly firstRetryDelayMs: number,
  ) {}

  /** If it fails the run goes on, since the request may still fit. */
  async ifNearlyFull(chosen: Chosen): Promise<void> {
    const { run } = this;
    if (this.futile || this.justCompacted || !canCompact(run.conversation())) return;
    if (!isNearlyFull(run.contextTokens(), chosen.contextWindow)) return;
    await this.compact(chosen, 'threshold').catch((error: unknown) => {
      this.rethrowIfFinal(error);
      this.futile = true;
      run.report({
        type: 'notice',
        level: 'warn',
        text: `The conversation was not compacted. ${safeErrorText(error)}`,
      });
    });
  }

  /** Throws unless the request is worth sending again. */
  async after(overflow: ContextOverflow, chosen: Chosen): Promise<void> {
    if (this.justCompacted || !canCompact(this.run.conversation())) throw overflow;
    await this.compact(chosen, 'overflow').catch((error: unknown) => {
      this.rethrowIfFinal(error);
      throw new RunFailure('error', `${overflow.message} It was not compacted: ${safeErrorText(error)}`);
    });
  }

  /** If the first request after a summary is as full as ever, it is not the conversation that fills it. */
  answered(inputTokens: number, { contextWindow }: Chosen): void {
    if (this.justCompacted && isNearlyFull(inputTokens, contextWindow)) this.futile = true;
    this.justCompacted = false;
  }

  async compact(chosen: Chosen, reason: CompactionReason, instructions?: string): Promise<void> {
    await compact(this.run, {
      reason,
      instructions,
      contextWindow: chosen.contextWindow,
      ask: (system, question) => this.ask(chosen, system, question),
    });
    this.justCompacted = true;
  }

  private rethrowIfFinal(error: unknown): void {
    this.run.signal.throwIfAborted();
    if (error instanceof RunFailure && error.stopReason === 'spending_cap') throw error;
  }

  private async ask({ model, resolved }: Chosen, system: string, text: string): Promise<string> {
    const { run } = this;
    await run.checkSpending();
    const context = normalizeContext({
      messages: [piSystemMessage(system, []), toPiMessage({ role: 'user', text })],
    });
    const request = { run, turn: UNSEEN_TURN, model, context, reasoning: undefined };
    const { message, failure } = await send(request, resolved, this.firstRetryDelayMs);
    const answer = toAnswer(message, []);
    run.report({ type: 'usage', usage: answer.usage });
    if (failure) throw failure;
    if (message.stopReason === 'length')
      throw new RunFailure('error', "The summary was cut off at the model's output limit.");
    if (!answer.text.trim()) throw new RunFailure('error', 'The model gave an empty summary.');
    return answer.text;
  }
}
