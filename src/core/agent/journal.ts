import type { SessionEvent } from './events.ts';

/** Where a session is kept between processes. A session without one lives in memory alone. */
export interface Journal {
  /** Never throws. */
  append(event: SessionEvent): void;
  /**
   * Keeps other processes from running the session until `release`, and throws if one is running it now.
   * Resolves to all its events if another has added some, else to nothing.
   */
  hold(known: readonly SessionEvent[]): Promise<SessionEvent[] | undefined>;
  /** Never rejects. */
  release(): Promise<void>;
}

export interface KeptSession {
  id: string;
  /** Those that it already has. */
  events: readonly SessionEvent[];
  journal: Journal;
}
