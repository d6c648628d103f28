import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import * as berth from './berth.mjs';

const PROVIDER = 'ollama-native';
const LISTING_MS = 3000;

const url = berth.flag('url', 'http://127.0.0.1:11434');
const contextTokens = berth.flag('context', 32_768);
const keepAlive = berth.flag('keep_alive', '30m');

/** @type {(path: string, request: RequestInit) => Promise<Response>} */
const ollama = async (path, request) => {
  const response = await fetch(`${url().replace(/\/$/, '')}/api/${path}`, request).catch((error) => {
    throw new Error(`Ollama did not answer at ${url()}. Is it running?`, { cause: error });
  });
  if (!response.ok) throw new Error(`Ollama answered ${response.status}: ${await response.text()}`);
  return response;
};

/** @param {berth.ModelRequest} request */
function chatRequest({ model, messages, tools = [], thinking }) {
  return {
    model,
    messages: messages.map(({ role, content, tool_name, tool_calls }) => ({
      role,
      content,
      tool_name,
      tool_calls: tool_calls?.map(({ name, arguments: args }) => ({ function: { name, arguments: args } })),
    })),
    tools: tools.map((tool) => ({ type: 'function', function: tool })),
    think: thinking && thinking !== 'off',
    keep_alive: keepAlive(),
    options: { num_ctx: contextTokens() },
  };
}

/**
 * @param {berth.ModelRequest} request
 * @returns {AsyncGenerator<berth.Piece>}
 */
async function* complete(request) {
  const body = JSON.stringify(chatRequest(request));
  const response = await ollama('chat', { method: 'POST', body, signal: berth.signal() });
  for await (const line of createInterface({ input: Readable.from(response.body ?? []) })) {
    const { error, message = {}, done, ...totals } = JSON.parse(line);
    if (error) throw new Error(error);
    if (message.thinking) yield { reasoning: message.thinking };
    if (message.content) yield message.content;
    for (const { function: call } of message.tool_calls ?? [])
      yield { tool_call: { id: randomUUID(), name: call.name, arguments: call.arguments } };
    if (!done) continue;
    const usage = { prompt_tokens: totals.prompt_eval_count ?? 0, completion_tokens: totals.eval_count ?? 0 };
    return yield { usage, finish_reason: totals.done_reason };
  }
  throw new Error('Ollama broke off its answer.');
}

async function offerInstalledModels() {
  const response = await ollama('tags', { signal: AbortSignal.timeout(LISTING_MS) });
  const { models } = /** @type {{ models: { name: string }[] }} */ (await response.json());
  berth.provider(PROVIDER, { models: models.map(({ name }) => ({ id: name })) }, complete);
  return `${PROVIDER} offers: ${models.map(({ name }) => name).join(', ') || 'no models yet'}.`;
}

// Any id works at once. The list for the picker follows, so a slow server never holds up the start.
berth.provider(PROVIDER, { models: [] }, complete);
berth.on('session_start', offerInstalledModels);
berth.command('refresh', { description: 'List the installed models again' }, offerInstalledModels);

berth.serve();
