import type { SessionEvent } from '../../core/agent/events.ts';
import type { HostMessage } from '../../webview/messages.ts';

const BATCH_MS = 30;

/** Carries a session's events to the page, a few at a time rather than one message for each token. */
export class EventFeed {
  private readonly batch: SessionEvent[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly post: (message: HostMessage) => void) {}

  add(event: SessionEvent): void {
    this.batch.push(event);
    this.timer ??= setTimeout(() => this.post({ type: 'events', events: forPage(this.take()) }), BATCH_MS);
  }

  /** `events` is the whole session, so it includes any that were waiting for their batch. */
  replay(events: readonly SessionEvent[]): void {
    this.take();
    this.post({ type: 'replay', events: forPage(events) });
  }

  dispose(): void {
    this.take();
  }

  private take(): SessionEvent[] {
    clearTimeout(this.timer);
    this.timer = undefined;
    return this.batch.splice(0);
  }
}

/** Leaves out what belongs to an extension or the engine alone. */
function forPage(events: readonly SessionEvent[]): SessionEvent[] {
  return events
    .filter((event) => event.type !== 'extension_entry')
    .map((event) => (event.type === 'message_end' ? { ...event, replay: undefined } : event));
}
