import type { Exit } from './command.ts';

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** For a job that needs no runtime. Ctrl+C aborts it, and it gets to clean up however often that is pressed. */
export function interruptible(job: (signal: AbortSignal) => Promise<Exit>): Promise<Exit> {
  const interrupted = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => interrupted.abort(new Error('Stopped.')));
  return job(interrupted.signal);
}
