import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { writeExtension } from '../support/extensions.ts';
import { writeFiles } from '../support/scratch.ts';

const ECHO = ['call', 'bash', '{"command": "echo ran"}'];

test('tools lists built-in and extension tools, also those of extensionPaths', async () => {
  const { berth, configure, home } = cli();
  configure({ extensionPaths: ['elsewhere'] });
  writeExtension(join(home, 'elsewhere'), 'notes', { tools: { add: () => 'ok' } });
  const tools = JSON.parse((await berth('tools', '--json')).stdout);
  expect(tools).toContainEqual({
    name: 'notes.add',
    description: 'add',
    source: 'extension',
    deferred: false,
  });
  expect(tools).toContainEqual(expect.objectContaining({ name: 'read', source: 'builtin' }));
});

test('a command gets its text and key=value words, its flags, and what it stored last time', async () => {
  const { berth, userExtensions, configure } = cli();
  configure({ extensionFlags: { count: { loud: true } } });
  const count = writeExtension(userExtensions, 'count', {
    commands: {
      up: async (args, ext) => {
        const value = (await ext.call('kv/get', { key: 'n' })).value + Number(args.by);
        await ext.call('kv/set', { key: 'n', value });
        return `${args.text}: ${value}`;
      },
    },
  });
  await berth('command', 'count.up', 'by=2');
  expect(await berth('command', 'count.up', 'again', 'by=3')).toEqual({
    code: 0,
    stdout: 'again by=3: 5\n',
    stderr: '',
  });
  expect(count.received('initialize')[0].params).toMatchObject({ mode: 'headless', flags: { loud: true } });
});

test("an extension's questions are asked on the terminal, under its name", async () => {
  const { inTerminal, userExtensions } = cli();
  writeExtension(userExtensions, 'quiz', {
    commands: {
      go: async (_, ext) =>
        JSON.stringify([
          await ext.call('ui/request', { kind: 'select', prompt: 'Which?', options: ['red', 'blue'] }),
          await ext.call('ui/request', { kind: 'confirm', prompt: 'Sure?' }),
          await ext.call('ui/request', { kind: 'input', prompt: 'Name?', default: 'main' }),
          await ext.call('ui/request', { kind: 'input', prompt: 'More?' }),
        ]),
    },
  });
  const terminal = inTerminal('command', 'quiz.go');
  await terminal.answer('Enter to cancel', '2\n');
  await terminal.answer('[quiz] Sure?', 'y\n');
  await terminal.answer('[quiz] Name?', '\n');
  await terminal.answer('[quiz] More?', '\x04');
  expect((await terminal.done).stdout).toContain(
    '[{"value":"blue"},{"confirmed":true},{"text":"main"},{"cancelled":true}]',
  );
});

test('exec/run passes user_bash and the gate, and its arguments are never shell syntax', async () => {
  const { berth, userExtensions, folder } = cli();
  writeExtension(userExtensions, 'runner', {
    manifest: { capabilities: { exec: true } },
    commands: {
      echo: async ({ text }, ext) => {
        const { result, error } = await ext.request('exec/run', {
          command: 'echo',
          args: [text],
          context: ext.context,
        });
        return JSON.stringify(result ?? error);
      },
    },
    hooks: {
      user_bash: ({ command }) =>
        command.includes('forbidden') ? { action: 'block', reason: 'not that' } : undefined,
    },
  });
  const echo = async (...args) => JSON.parse((await berth('command', 'runner.echo', ...args)).stdout);
  expect(await echo('a; touch made', '--allow', 'bash(echo *)')).toEqual({
    stdout: 'a; touch made\n',
    stderr: '',
    exit_code: 0,
  });
  expect(existsSync(join(folder, 'made'))).toBe(false);
  expect(await echo('unallowed')).toMatchObject({
    code: -32000,
    message: expect.stringContaining('bash(echo'),
  });
  expect(await echo('forbidden', '--allow-all')).toMatchObject({
    code: -32000,
    message: expect.stringContaining('not that'),
  });
});

test('a guard that runs a command from its own hook does not recurse', async () => {
  const { berth, userExtensions } = cli();
  const guard = writeExtension(userExtensions, 'guard', {
    manifest: { capabilities: { exec: true } },
    hooks: {
      tool_call: async (_, ext) => {
        await ext.call('exec/run', { command: 'true', args: [], context: ext.context });
      },
    },
  });
  expect(await berth(...ECHO, '--allow-all')).toMatchObject({ code: 0, stdout: 'ran\n' });
  expect(guard.received('hook')).toHaveLength(1);
});

test('a command can choose the model and the tools, and prompt the agent', async () => {
  const { berth, userExtensions, useModel } = cli();
  const model = await useModel([{ text: 'Planned.' }]);
  writeExtension(userExtensions, 'plan', {
    commands: {
      go: async (_, { call, context }) => {
        await call('session/set_model', { context, model: 'thinker' });
        await call('tools/set_active', { tools: ['read', 'unknown'] });
        await call('session/append_entry', { context, entry: { note: 'private entry' } });
        await call('session/send_user_message', { context, text: 'Make a plan.' });
        return {};
      },
    },
  });
  expect(await berth('command', 'plan.go')).toMatchObject({ code: 0, stdout: 'Planned.\n' });
  expect(model.requests[0]).toMatchObject({ model: 'thinker', tools: [{ function: { name: 'read' } }] });
  expect(JSON.stringify(model.requests)).not.toContain('private entry');
});

test('a bad manifest names file, line and cause, and the others load', async () => {
  const { berth, userExtensions } = cli();
  writeExtension(userExtensions, 'good', { tools: { hi: () => 'hello' } });
  writeFiles(userExtensions, { 'bad/extension.toml': 'name = "bad"\nversion = "1"\n[run]\ncommand = 5\n' });
  expect(await berth('call', 'good.hi')).toEqual({
    code: 0,
    stdout: 'hello\n',
    stderr: expect.stringMatching(/bad\/extension\.toml:4: .*command/),
  });
});

test.each([
  ['its script is gone', (dir) => rmSync(join(dir, 'main.mjs'))],
  ['its manifest no longer parses', (dir) => writeFiles(dir, { 'extension.toml': '<<<<<<< HEAD' })],
])('a guard known only from its last handshake blocks calls once %s', async (_, damage) => {
  const { berth, userExtensions } = cli();
  const { dir } = writeExtension(userExtensions, 'guard', { hooks: { tool_call: () => undefined } });
  expect((await berth(...ECHO)).code).toBe(0);
  damage(dir);
  expect(await berth(...ECHO)).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining('broken') });

  writeFiles(dir, {
    'extension.toml': 'disabled = true\nname = "guard"\nversion = "1"\nrun.command = "node"',
  });
  expect((await berth(...ECHO)).code).toBe(0);
});

test('a broken extension that guards nothing blocks nothing', async () => {
  const { berth, userExtensions } = cli();
  const { dir } = writeExtension(userExtensions, 'notes', { tools: { add: () => 'ok' } });
  await berth('status');
  rmSync(join(dir, 'main.mjs'));
  expect(await berth(...ECHO)).toEqual({
    code: 0,
    stdout: 'ran\n',
    stderr: expect.stringContaining('notes did not load'),
  });
});
