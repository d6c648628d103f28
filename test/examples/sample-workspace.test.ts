import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createSampleWorkspace } from '../../scripts/sample-workspace.ts';
import { discoverExtensions } from '../../src/core/extensions/discovery.ts';
import { scratchFolder } from '../support/scratch.ts';

const folder = createSampleWorkspace(scratchFolder());
const { found, invalid } = await discoverExtensions(join(folder, '.berth', 'extensions'), 'project');

test('one test fails, until one line is mended', () => {
  const run = () => spawnSync('node', ['--test', '--test-reporter=tap'], { cwd: folder, encoding: 'utf8' });
  expect(run().stdout).toContain('# pass 2\n# fail 1');
  const cart = join(folder, 'src', 'cart.js');
  writeFileSync(cart, readFileSync(cart, 'utf8').replace('amount > FREE', 'amount >= FREE'));
  expect(run().status).toBe(0);
});

test('it has the three example extensions', () => {
  expect(found.map(({ name }) => name)).toEqual(['command-guard', 'secret-redactor', 'todo']);
  expect(invalid).toEqual([]);
});

describe.each(found)('$name', ({ dir, manifest: { run } }) => {
  function start() {
    const child = spawn(run.command, run.args, { cwd: dir });
    onTestFinished(() => void child.kill());
    return child;
  }

  test('answers ping and an unknown method, ignores a stray cancel, and exits on shutdown', async () => {
    const files = readdirSync(dir);
    const child = start();
    const exit = once(child, 'exit');
    for (const message of [
      { id: 1, method: 'ping' },
      { method: '$/cancel', params: { id: 9 } },
      { id: 2, method: 'constructor' },
      { id: 3, method: 'shutdown' },
    ]) {
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    }
    const replies = (await text(child.stdout))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(replies.sort((a, b) => a.id - b.id)).toMatchObject([
      { id: 1, result: {} },
      { id: 2, error: { code: -32601 } },
      { id: 3, result: {} },
    ]);
    expect(await exit).toEqual([0, null]);
    expect(readdirSync(dir)).toEqual(files);
  });

  test('exits when its input closes', async () => {
    const child = start();
    child.stdin.end();
    expect(await once(child, 'exit')).toEqual([0, null]);
  });
});
