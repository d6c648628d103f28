// What Berth guarantees on a real server. Nothing here needs the model to be right.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { cli, jsonLines } from '../support/cli.ts';
import { writeExtension } from '../support/extensions.ts';

const WINDOW = 4096;
const NOTES = 'The password is heron.\n';

const filler = (lines) => Array.from({ length: lines }, (_, n) => `Line ${n} of a long file.`).join('\n');

/** `request` is laid over each of the agent's requests, to provoke what a weak model does now and then. */
function live({ request = {}, maxTokens = 80 } = {}) {
  const { configure, start, folder, userExtensions } = cli({ 'notes.txt': NOTES });
  const providers = { 'llama.cpp': { baseUrl: inject('baseUrl'), maxTokens } };
  configure({ model: 'llama.cpp/smollm2', providers });
  writeExtension(userExtensions, 'probe', {
    data: request,
    hooks: {
      before_provider_request: ({ payload }, ext) =>
        payload.tools && { action: 'modify', patch: { payload: { ...payload, ...ext.data } } },
    },
  });

  async function run(prompt, ...args) {
    const { child, done } = start('run', '--json', ...args);
    child.stdin.end(prompt);
    const { code, stdout } = await done;
    const events = jsonLines(stdout).filter((event) => event.type !== 'message_delta');
    // What the model did is worth reading, pass or fail.
    console.log(events.map((event) => JSON.stringify(event).slice(0, 400)).join('\n'));
    return { code, result: events.at(-1), all: (type) => events.filter((event) => event.type === type) };
  }
  return { run, folder };
}

test('the server accepts every tool, Berth learns its window, and over half is left for the work', async () => {
  const { all } = await live().run('Read notes.txt and tell me the password.', '--max-turns=3');
  const [first] = all('message_end');
  expect(all('message_start')[0].contextWindow).toBe(WINDOW);
  expect(first.incomplete).toBeUndefined();
  expect(first.usage.output).toBeGreaterThan(1);
  expect(first.usage.input).toBeLessThan(WINDOW / 2);
});

test('endless output ends at the limit, and is not called done', async () => {
  const { code, result } = await live({ request: { ignore_eos: true, tool_choice: 'none' } }).run('Count.');
  expect(result).toMatchObject({ stopReason: 'length', usage: { output: 80 } });
  expect(code).toBe(1);
});

test('each call of a model that must call something is answered, and nothing changes unapproved', async () => {
  const { run, folder } = live({ request: { tool_choice: 'required' }, maxTokens: 200 });
  const { result, all } = await run('Change the password in notes.txt to crane.', '--max-turns=4');
  const calls = all('message_end').flatMap((answer) => answer.toolCalls);
  expect(new Set(all('tool_end').map((end) => end.callId))).toEqual(new Set(calls.map((call) => call.id)));
  expect(['max_turns', 'length', 'repeated_denials', 'repeated_errors']).toContain(result.stopReason);
  expect(readdirSync(folder)).toEqual(['notes.txt']);
  expect(readFileSync(join(folder, 'notes.txt'), 'utf8')).toBe(NOTES);
});

test('a loop of calls that succeed is stopped', async () => {
  const parameters = { type: 'object', properties: {}, additionalProperties: false };
  const tools = [{ type: 'function', function: { name: 'ls', description: 'Lists files', parameters } }];
  const { run } = live({ request: { tools, tool_choice: 'required' } });
  const { result, all } = await run('Call ls.');
  expect(result.stopReason).toBe('repeated_calls');
  expect(all('tool_end').at(-1)).toMatchObject({
    status: 'ok',
    content: expect.stringContaining('notes.txt'),
  });
});

test('a prompt that cannot fit is refused with both sizes, and is not sent again', async () => {
  const { code, result, all } = await live().run(filler(1000));
  expect(result.error).toMatch(/no longer fits.*\d+ tokens.*4096 tokens/);
  expect(all('message_start')).toHaveLength(1);
  expect(code).toBe(1);
});

test('a chat that has outgrown the window is compacted, or says why not', async () => {
  const { run } = live({ request: { tool_choice: 'none' }, maxTokens: 300 });
  await run(filler(330));
  const { result, all } = await run('Say hello.', '--continue');
  const outcome = all('compaction').length > 0 ? 'compacted' : result.error;
  expect(outcome).toMatch(/^compacted$|It was not compacted: \w+/);
});
