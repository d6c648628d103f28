import { randomUUID } from 'node:crypto';
import { Emitter, type Subscribe } from '../system/emitter.ts';
import { safeErrorText } from '../system/errors.ts';
import { Conversation } from './conversation.ts';
import type { SessionEvent } from './events.ts';

/** A session's events. Deltas and progress are kept only while their message or call is under way. */
export class EventLog {
  readonly conversation = new Conversation();
  private readonly lasting: SessionEvent[] = [];
  private readonly passing = new Map<string, SessionEvent>();
  private readonly callIds = new Set<string>();
  private readonly emitter = new Emitter<SessionEvent>();

  /** Replaying these brings a view up to date, also in the middle of a message. */
  get events(): readonly SessionEvent[] {
    return this.passing.size > 0 ? [...this.lasting, ...this.passing.values()] : this.lasting;
  }

  /** A listener that throws spoils neither the run nor what the other listeners see. */
  readonly subscribe: Subscribe<SessionEvent> = (listener) =>
    this.emitter.subscribe((event) => {
      try {
        listener(event);
      } catch (error) {
        process.emitWarning(`A view failed on ${event.type}: ${safeErrorText(error)}`);
      }
    });

  record(event: SessionEvent): void {
    this.keep(event);
    this.conversation.apply(event);
    this.emitter.emit(event);
  }

  /** `wanted`, unless it is empty or taken: some models number their calls anew in each turn, or not at all. */
  claimCallId(wanted: string): string {
    const id = wanted && !this.callIds.has(wanted) ? wanted : `call_${randomUUID().replaceAll('-', '')}`;
    this.callIds.add(id);
    return id;
  }

  private keep(event: SessionEvent): void {
    switch (event.type) {
      case 'message_delta': {
        const key = `${event.part} ${event.id}`;
        const earlier = this.passing.get(key);
        const soFar = earlier?.type === 'message_delta' ? earlier.text : '';
        this.passing.set(key, { ...event, text: soFar + event.text });
        return;
      }
      case 'tool_progress':
        this.passing.set(`call ${event.callId}`, event);
        return;
      case 'message_end':
        this.passing.delete(`text ${event.id}`);
        this.passing.delete(`thinking ${event.id}`);
        break;
      case 'tool_end':
        this.passing.delete(`call ${event.callId}`);
        break;
      default:
    }
    this.lasting.push(event);
  }
}
