// Run with: node --test
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { test } from 'node:test';

test('the guard blocks the forbidden word, and nothing else', async () => {
  const verdict = (command) =>
    ask('hook', { hook: 'tool_call', input: { tool: 'bash', arguments: { command } } });
  assert.equal((await verdict('echo forbidden')).action, 'block');
  assert.equal((await verdict('echo fine')).action, 'continue');
});

test('hello greets by name', async () => {
  const result = await ask('tool/execute', { call_id: '1', tool: 'hello', arguments: { name: 'Berth' } });
  assert.equal(result.content, 'Hello, Berth!');
});

test('greet takes the name that is typed after it', async () => {
  const result = await ask('command/execute', { command: 'greet', arguments: { text: 'Berth' } });
  assert.equal(result.content, 'Hello, Berth!');
});

/** Starts the extension and makes one request of it, as a Berth with no user interface would. */
async function ask(method, params) {
  const cwd = new URL('.', import.meta.url);
  const child = spawn(process.execPath, ['main.mjs'], { cwd, stdio: ['pipe', 'pipe', 'inherit'] });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const workspace = { root: process.cwd(), trusted: true };
  send({ id: 'start', method: 'initialize', params: { protocol_version: 1, workspace, mode: 'headless' } });
  for await (const line of createInterface({ input: child.stdout })) {
    const message = JSON.parse(line);
    if (message.id === 'start') send({ id: 'test', method, params });
    else if (message.id === 'test') {
      child.stdin.end();
      return message.result ?? assert.fail(message.error.message);
    } else if (message.id) send({ id: message.id, error: { code: -32001, message: 'Not in a test' } });
  }
  assert.fail('The extension ended without answering.');
}
