/** A time limit that can be stopped and run on. It starts out stopped. */
export class Clock {
  private remainingMs: number;
  private running: { timer: NodeJS.Timeout; since: number } | undefined;

  constructor(
    private readonly limitMs: number,
    private readonly expire: () => void,
  ) {
    this.remainingMs = limitMs;
  }

  run(): void {
    this.running ??= { timer: setTimeout(this.expire, this.remainingMs), since: performance.now() };
  }

  stop(): void {
    if (!this.running) return;
    clearTimeout(this.running.timer);
    this.remainingMs = Math.max(0, this.remainingMs - (performance.now() - this.running.since));
    this.running = undefined;
  }

  /** Gives the whole limit again. A stopped clock stays stopped. */
  renew(): void {
    const wasRunning = this.running !== undefined;
    this.stop();
    this.remainingMs = this.limitMs;
    if (wasRunning) this.run();
  }
}
