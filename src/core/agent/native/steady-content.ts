import { isJsonObject } from '../../json.ts';

/**
 * pi turns the last message's text into a block, to put the cache mark on it, and back into a string in
 * the next request. In a request with marks every text is made a block, so that its bytes stay the same.
 */
export function steadyContent(payload: unknown): unknown {
  const messages =
    isJsonObject(payload) && Array.isArray(payload.messages) ? payload.messages.filter(isJsonObject) : [];
  const marked = messages.some(
    ({ content }) =>
      Array.isArray(content) && content.some((block) => isJsonObject(block) && block.cache_control),
  );
  if (marked)
    for (const message of messages)
      if (typeof message.content === 'string' && message.content)
        message.content = [{ type: 'text', text: message.content }];
  return payload;
}
