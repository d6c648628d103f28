import type { HookMessage } from '../extensions/hooks.ts';
import type { ToolCall } from '../tools/call.ts';
import type { Message, ModelMessage } from './conversation.ts';
import type { EngineRun } from './engine.ts';

/** The conversation for one request, as the `context` hook leaves it. The session's own is never changed. */
export async function contextForRequest(run: EngineRun): Promise<readonly Message[]> {
  const messages = run.conversation();
  if (!run.hooks().hasHook('context')) return messages;

  const verdict = await run.hooks().runHook('context', { messages: messages.map(toHookMessage) }, run.signal);
  if (verdict.kind === 'blocked') return messages;
  const patched = fromHookMessages(verdict.value.messages, messages);
  if (!patched)
    run.report({
      type: 'notice',
      level: 'warn',
      text: "An extension's change to the context was ignored: it must leave some messages, and each tool call with its result.",
    });
  return patched ?? messages;
}

/** A hook sees only roles and text, so a message's calls are shown as its last lines. */
export function toHookMessage(message: Message): HookMessage {
  const calls = message.role === 'assistant' ? message.calls.map(callLine) : [];
  return { role: message.role, content: [message.text, ...calls].filter(Boolean).join('\n') };
}

function callLine({ tool, id }: ToolCall): string {
  return `[call ${JSON.stringify(tool)} ${JSON.stringify(id)}]`;
}

/** Undefined if nothing is left, or if a call and its result were parted. */
export function fromHookMessages(
  patched: HookMessage[],
  original: readonly Message[],
): Message[] | undefined {
  const results = original.filter((message) => message.role === 'tool');
  const unused = new Map(results.map((result) => [callLine(result.call), result]));
  // An answer that comes back untouched keeps what the provider needs to accept it again.
  const untouched = new Map<string, ModelMessage>();
  for (const message of original.toReversed())
    if (message.role === 'assistant') untouched.set(toHookMessage(message).content, message);

  const messages: Message[] = [];
  const due: typeof results = [];
  for (const { role, content } of patched) {
    if (role === 'tool') {
      const result = due.shift();
      if (!result) return undefined;
      messages.push({ ...result, text: content });
    } else if (due.length > 0) return undefined;
    else if (role === 'assistant') {
      const lines = content.split('\n');
      for (let result; (result = unused.get(lines.at(-1) ?? '')); lines.pop()) {
        unused.delete(callLine(result.call));
        due.unshift(result);
      }
      const answer: ModelMessage = { role, text: lines.join('\n'), calls: due.map(({ call }) => call) };
      const same = untouched.get(content);
      untouched.delete(content);
      if (content.trim())
        messages.push(same?.text === answer.text ? { ...answer, replay: same.replay } : answer);
    } else if (content.trim()) messages.push({ role: 'user', text: content });
  }
  return due.length === 0 && messages.length > 0 ? messages : undefined;
}
