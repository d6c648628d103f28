import {
  contentText,
  getCurrentTools,
  isContextOverflow,
  type Message,
  type TextContent,
  type ToolCall,
  type UserMessage,
} from '@earendil-works/pi-ai';
import { safeErrorText } from '../../system/errors.ts';
import { unlessAborted } from '../../system/abort.ts';
import type { Image } from '../../tools/tool.ts';
import { ContextOverflow, RunFailure } from '../engine.ts';
import { type ExternalModels, type ExternalRequest, externalRequestSchema } from '../models/external.ts';
import { type Attempt, type ModelRequest, screenPayload, Watchdog } from './attempt.ts';
import { piAnswer } from './messages.ts';

/** Sends a request to one of the frontend's models, which does its own retrying. */
export async function externalAttempt(request: ModelRequest, external: ExternalModels): Promise<Attempt> {
  const { run, turn, model } = request;
  const watchdog = new Watchdog(run, model.id);
  const text: TextContent = { type: 'text', text: '' };
  const calls: ToolCall[] = [];
  const answer = (): Attempt['message'] => piAnswer([...(text.text ? [text] : []), ...calls]);
  try {
    const payload = externalRequestSchema.safeParse(await screenPayload(run, toPayload(request))).data;
    if (!payload)
      throw new RunFailure('blocked', 'An extension left the request malformed, so it was not sent.');
    const parts = external.stream(payload, watchdog.signal)[Symbol.asyncIterator]();
    for (;;) {
      watchdog.feed();
      // Another extension's model may ignore cancellation.
      const next = await unlessAborted(parts.next(), watchdog.signal);
      if (next.done) return { message: answer() };
      const part = next.value;
      if (part.type === 'call')
        calls.push({ ...part, type: 'toolCall', arguments: part.arguments as ToolCall['arguments'] });
      else {
        text.text += part.text;
        turn.delta('text', part.text);
      }
    }
  } catch (error) {
    const failure = error instanceof RunFailure ? error : failureOf(safeErrorText(error));
    return { message: { ...answer(), stopReason: 'error' }, failure };
  } finally {
    watchdog.stop();
  }
}

function failureOf(errorMessage: string): RunFailure {
  const overflow =
    /exceeds token limit/i.test(errorMessage) ||
    isContextOverflow({ ...piAnswer([]), stopReason: 'error', errorMessage });
  return overflow ? new ContextOverflow(errorMessage) : new RunFailure('error', errorMessage);
}

function toPayload({ model, context: { messages } }: ModelRequest): ExternalRequest {
  return {
    model: model.id,
    system: contentText(messages.find(({ role }) => role === 'system')?.content ?? ''),
    messages: messages.flatMap((message) => toExternalMessage(message, model.input.includes('image'))),
    tools: getCurrentTools(messages).map(({ name, description, parameters }) => ({
      name,
      description,
      parameters: { ...parameters },
    })),
  };
}

function toExternalMessage(message: Message, sees: boolean): ExternalRequest['messages'] {
  const text = contentText(message.content);
  switch (message.role) {
    case 'system':
      return [];
    case 'user':
      return [{ role: 'user', text, ...(sees && imagesOf(message.content)) }];
    case 'assistant':
      return [
        { role: 'assistant', text, calls: message.content.filter((block) => block.type === 'toolCall') },
      ];
    case 'toolResult':
      return [{ role: 'tool', callId: message.toolCallId, text }];
  }
}

function imagesOf(content: UserMessage['content']): { images?: Image[] } {
  const images = typeof content === 'string' ? [] : content.filter((block) => block.type === 'image');
  return images.length > 0 ? { images: images.map(({ mimeType, data }) => ({ mimeType, data })) } : {};
}
