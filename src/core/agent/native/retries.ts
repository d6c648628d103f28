import { setTimeout as sleep } from 'node:timers/promises';
import { type EngineRun, RunFailure } from '../engine.ts';
import type { Attempt } from './attempt.ts';

const LONGEST_WAIT_MS = 60_000;

/** The last attempt. Waits as long as the provider asks, or else twice as long each time. */
export async function withRetries(
  run: EngineRun,
  firstDelayMs: number,
  send: () => Promise<Attempt>,
): Promise<Attempt> {
  for (let attempt = 1; ; attempt++) {
    const result = await send();
    const { failure, retry } = result;
    if (!failure || !retry || attempt >= retry.maxAttempts || run.signal.aborted) return result;

    const delayMs = retry.afterMs ?? firstDelayMs * 2 ** (attempt - 1);
    if (delayMs > LONGEST_WAIT_MS) {
      const wait = `The provider asks for a wait of ${Math.ceil(delayMs / 1000)} s.`;
      return { ...result, failure: new RunFailure('error', `${wait} ${failure.message}`) };
    }
    run.report({
      type: 'retry',
      attempt: attempt + 1,
      maxAttempts: retry.maxAttempts,
      delayMs,
      error: failure.message,
    });
    await sleep(delayMs, undefined, { signal: run.signal });
  }
}
