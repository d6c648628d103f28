import type { ToolCall } from '../tools/call.ts';
import type { MessageEnd, SessionEvent } from './events.ts';
import type { Image } from '../tools/tool.ts';

export interface ModelMessage {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
  replay?: unknown;
}

export interface ResultMessage {
  role: 'tool';
  call: ToolCall;
  text: string;
  images?: Image[];
  isError: boolean;
}

export type Message = { role: 'user'; text: string } | ModelMessage | ResultMessage;

const INTERRUPTED = 'This call was interrupted, and may or may not have taken effect.';

/**
 * What the model is shown of a session's events. A call enters together with a stand-in for its result,
 * so the two are paired wherever the log ends.
 */
export class Conversation {
  readonly messages: Message[] = [];
  private readonly awaited = new Map<string, ResultMessage>();

  apply(event: SessionEvent): void {
    if (event.type === 'user_message') this.messages.push({ role: 'user', text: event.text });
    else if (event.type === 'message_end') this.addAnswer(event);
    else if (event.type === 'tool_end') {
      const result = this.awaited.get(event.callId);
      const { content: text, images, status } = event;
      if (result) Object.assign(result, { text, isError: status !== 'ok' }, images && { images });
      this.awaited.delete(event.callId);
    }
  }

  private addAnswer({ text, toolCalls, replay, incomplete }: MessageEnd): void {
    if (incomplete || (!text.trim() && toolCalls.length === 0)) return;
    this.messages.push({ role: 'assistant', text, calls: toolCalls, replay });
    for (const call of toolCalls) {
      const result: ResultMessage = { role: 'tool', call, text: INTERRUPTED, isError: true };
      this.messages.push(result);
      this.awaited.set(call.id, result);
    }
  }
}
