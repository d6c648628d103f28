import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { install, SOON } from '../sdk/install.ts';
import { example } from './load.ts';

const DONE = { done: true, done_reason: 'stop', prompt_eval_count: 20, eval_count: 3 };

/** The example, and a stand-in for Ollama that streams each of `answers` in turn. `'stall'` never ends one. */
async function start(...answers: unknown[][]) {
  const requests: any[] = [];
  let open = 0;
  const server = createServer(async (request, response) => {
    if (request.url === '/api/tags') return response.end(JSON.stringify({ models: [{ name: 'qwen3:8b' }] }));
    open++;
    response.on('close', () => open--);
    requests.push(await json(request));
    for (const line of answers.shift()!) {
      if (line === 'stall') return;
      response.write(`${JSON.stringify(line)}\n`);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const ollama = { url: `http://127.0.0.1:${(server.address() as any).port}/`, context: 8192 };
  const config = { model: 'ollama-native/qwen3:8b', extensionFlags: { ollama } };
  const { runtime, events } = await install([example('ollama')], { config });
  async function ask() {
    runtime.session.send('Look around', 'follow_up');
    await runtime.session.idle();
    return events('result').at(-1);
  }
  return { runtime, requests, ask, open: () => open };
}

test('it lists the installed models, and runs the agent on one', async () => {
  const { runtime, requests, ask } = await start(
    [
      { message: { thinking: 'Hmm', tool_calls: [{ function: { name: 'ls', arguments: { path: '.' } } }] } },
      DONE,
    ],
    [{ message: { content: 'It is ' } }, { message: { content: 'empty.' } }, DONE],
  );
  const listed = async () => (await runtime.providers.find('ollama-native'))!.list();
  await expect.poll(listed, SOON).toMatchObject([{ id: 'qwen3:8b' }]);
  expect(await ask()).toMatchObject({ text: 'It is empty.', error: null, usage: { input: 40, output: 6 } });
  expect(requests[1]).toMatchObject({ model: 'qwen3:8b', options: { num_ctx: 8192 } });
  expect(requests[1].messages.slice(-2)).toMatchObject([
    { role: 'assistant', tool_calls: [{ function: { name: 'ls', arguments: { path: '.' } } }] },
    { role: 'tool', tool_name: 'ls' },
  ]);
});

test('an answer that fails or is cut off is an error', async () => {
  const { ask } = await start([{ error: 'out of memory' }], [{ message: { content: 'Half' } }]);
  expect((await ask()).error).toContain('out of memory');
  expect((await ask()).error).toContain('broke off');
});

test('stopping closes the request, and the next one works', async () => {
  const { runtime, requests, ask, open } = await start(
    [{ message: { content: 'Well' } }, 'stall'],
    [{ message: { content: 'Again' } }, DONE],
  );
  const stopped = ask();
  await expect.poll(() => requests, SOON).toHaveLength(1);
  runtime.session.stop();
  await stopped;
  await expect.poll(open, SOON).toBe(0);
  expect(await ask()).toMatchObject({ text: 'Again' });
});
