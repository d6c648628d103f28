import type { FoldedHook } from '../extensions/hooks.ts';
import { unlessAborted } from '../system/abort.ts';
import type { EventLog } from './event-log.ts';
import type { SessionOptions } from './session-options.ts';

/**
 * - `steer`: with the running agent's next request.
 * - `follow_up`: when it would otherwise finish.
 * - `next_turn`: as a run of its own.
 */
export type Delivery = 'steer' | 'follow_up' | 'next_turn';

export interface Letter {
  text: string;
  from: string | undefined;
  delivery: Delivery;
  /** Aborts at the first Stop after the letter was written. */
  stopped: AbortSignal;
}

/** Messages on their way to the model. */
export class Inbox {
  readonly waiting = new Set<Letter>();

  constructor(
    private readonly options: SessionOptions,
    private readonly log: EventLog,
  ) {}

  /** Passes a letter through the `input` hook into the conversation. If that fails, its text is handed back. */
  async admit({ text, from }: Letter, signal: AbortSignal): Promise<FoldedHook<{ text: string }>> {
    try {
      signal.throwIfAborted();
      await unlessAborted(this.options.ready('prompt'), signal);
      const verdict = await this.options.hooks().runHook('input', { text }, signal);
      if (verdict.kind === 'proceed')
        this.log.record({ type: 'user_message', text: verdict.value.text, from });
      return verdict;
    } catch (error) {
      this.log.record({ type: 'notice', level: 'warn', text: `Not sent: ${text}` });
      throw error;
    }
  }

  /** Admits the waiting letters of these kinds into a run under way, and returns their texts. */
  async deliver(deliveries: Delivery[], signal: AbortSignal): Promise<string[]> {
    const texts: string[] = [];
    for (const letter of this.waiting) {
      signal.throwIfAborted();
      if (!deliveries.includes(letter.delivery)) continue;
      this.waiting.delete(letter);
      const verdict = await this.admit(letter, signal);
      if (verdict.kind === 'proceed') texts.push(verdict.value.text);
      else this.log.record({ type: 'notice', level: 'warn', text: verdict.reason });
    }
    return texts;
  }
}
