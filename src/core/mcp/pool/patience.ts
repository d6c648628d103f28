import { inSeconds } from '../../extensions/time-limits.ts';
import { Clock } from '../../extensions/wire/clock.ts';

const MAX_QUESTIONS = 64;

export class OutOfTime extends Error {}

/** The time limits of one server's requests. They stand still while it has a question in front of the user. */
export class Patience {
  private readonly clocks = new Set<Clock>();
  private readonly questions = new Set<AbortController>();

  get isIdle(): boolean {
    return this.clocks.size === 0;
  }

  /** `work` gets a signal that also aborts at the limit, and a way to start the limit again. */
  async within<T>(
    limitMs: number,
    cancelled: AbortSignal,
    work: (signal: AbortSignal, renew: () => void) => Promise<T>,
  ): Promise<T> {
    const expiry = new AbortController();
    const clock = new Clock(limitMs, () =>
      expiry.abort(new OutOfTime(`it did not answer in ${inSeconds(limitMs)}`)),
    );
    const signal = AbortSignal.any([cancelled, expiry.signal]);
    this.clocks.add(clock);
    this.sync();
    try {
      return await work(signal, () => clock.renew());
    } finally {
      clock.stop();
      this.clocks.delete(clock);
      // A question does not say which request it belongs to, so it goes with the last of them.
      if (signal.aborted && this.clocks.size === 0) for (const question of this.questions) question.abort();
    }
  }

  async whileAsking<T>(withdrawn: AbortSignal, ask: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.questions.size >= MAX_QUESTIONS)
      throw new Error(`${MAX_QUESTIONS} questions are waiting for the user`);
    const question = new AbortController();
    this.questions.add(question);
    this.sync();
    try {
      return await ask(AbortSignal.any([withdrawn, question.signal]));
    } finally {
      this.questions.delete(question);
      for (const clock of this.clocks) clock.renew();
      this.sync();
    }
  }

  private sync(): void {
    for (const clock of this.clocks)
      if (this.questions.size > 0) clock.stop();
      else clock.run();
  }
}
