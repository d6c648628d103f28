import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { discoverExtensions } from '../../../src/core/extensions/discovery.ts';
import { ExtensionHost } from '../../../src/core/extensions/host.ts';
import { isRunning } from '../../support/processes.ts';
import { scratchFolder, writeFiles } from '../../support/scratch.ts';
import { BASH, discover, loadHost, startHost } from './harness.ts';

const ENV = { commands: { env: () => JSON.stringify({ ...process.env, cwd: process.cwd() }) } };

test('an empty host lets everything through', async () => {
  const host = ExtensionHost.empty();
  expect([host.isEmpty(), host.hasHook('tool_call'), host.tools()]).toEqual([true, false, []]);
  expect(await host.runToolCallHook(BASH, {})).toEqual({
    kind: 'proceed',
    value: { tool: 'bash', arguments: {} },
  });
});

test('extensions start at the same time, and load in the order of their names', async () => {
  const start = async (ext: any) => {
    const fs = process.getBuiltinModule('fs');
    fs.writeFileSync(`${ext.data}/${process.pid}`, '');
    while (fs.readdirSync(ext.data).length < 3) await ext.sleep(10);
  };
  const waitsForTheOthers = { start, data: scratchFolder() };
  const { found } = await discover({ b: waitsForTheOthers, a: waitsForTheOthers, Z: waitsForTheOthers });
  const { host, failures } = await loadHost(found.reverse());
  expect([failures, host.names(), host.length]).toEqual([[], ['Z', 'a', 'b'], 3]);
});

test('each failure to start is explained, and the others load', async () => {
  const { host, failures, status } = await startHost({
    absent: { manifest: { run: { command: 'no-such-program' } } },
    crashes: { manifest: { run: { args: ['gone.mjs'] } } },
    fine: {},
    garbled: { registrations: { tools: [{ name: 't' }] } },
    off: { manifest: { disabled: true } },
  });
  expect(failures).toEqual([
    ['absent', expect.stringContaining('"no-such-program" was not found')],
    ['crashes', expect.stringMatching(/exited with code 1.*Cannot find module.*gone\.mjs/)],
    ['garbled', expect.stringContaining('registrations.tools[0].description is missing')],
  ]);
  expect(host.names()).toEqual(['fine']);
  expect(status('absent')).toMatchObject({ state: 'failed', lastError: failures[0]![1] });
  expect(status('off')).toBeUndefined();
});

test('one that does not shake hands in time is killed', async () => {
  const stopped = vi.fn();
  const { failures } = await startHost(
    { mute: { start: (ext) => ext.hang() } },
    { timeLimits: { handshake: 100 }, delegate: { extensionStopped: stopped } },
  );
  expect(failures).toEqual([['mute', 'it did not answer initialize within 0.1 s']]);
  expect(stopped).toHaveBeenCalledExactlyOnceWith('mute');
});

test('the handshake tells an extension its flags and what it may use', async () => {
  const { found, written } = await discover({ a: { manifest: { capabilities: { kv: false, bus: true } } } });
  await loadHost([{ ...found[0]!, flags: { plan: true } }], { ui: ['notify'] });
  expect(written.a!.received('initialize')[0].params).toMatchObject({
    workspace: { root: '/project', trusted: true },
    mode: 'cli',
    ui_capabilities: ['notify'],
    flags: { plan: true },
    capabilities_enabled: { ui: true, kv: false, exec: false, bus: true, providers: true },
  });
});

describe("a project's extension with the name of the user's guard", () => {
  const blocksWith = (reason: string) => ({
    guard: {
      data: reason,
      hooks: { tool_call: (_: any, ext: any) => ({ action: 'block', reason: ext.data }) },
    },
  });

  test('does not run or hide it until the workspace is trusted', async () => {
    const user = await discover(blocksWith('by the user'));
    const project = await discover(blocksWith('by the project'), 'project');
    const both = [...project.found, ...user.found];
    const { host } = await loadHost(both, { trusted: false });
    expect(await host.runToolCallHook(BASH, {})).toHaveProperty(
      'reason',
      expect.stringContaining('by the user'),
    );
    expect(project.written.guard!.received()).toEqual([]);

    host.setWorkspace({ root: '/project', trusted: true });
    await host.sync(both);
    expect(await host.runToolCallHook(BASH, {})).toHaveProperty('reason', expect.stringContaining('project'));
  });
});

describe('the process', () => {
  test('runs in its folder, and sees only the variables it asks for', async ({ onTestFinished }) => {
    vi.stubEnv('SOME_KEY', 'hidden').stubEnv('MY_TOKEN', 'shared');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { run, written } = await startHost({
      a: { ...ENV, manifest: { run: { env: { TOKEN: 'is ${env:MY_TOKEN}' } } } },
    });
    const env = JSON.parse((await run('a', 'env'))!);
    expect(env).toMatchObject({ TOKEN: 'is shared', HOME: process.env.HOME, cwd: written.a!.dir });
    expect(Object.keys(env).filter((name) => /SOME_KEY|MY_TOKEN|VITEST|ELECTRON/.test(name))).toEqual([]);
  });

  test("is Berth's own Node when PATH has none", async () => {
    const { run } = await startHost({ a: { ...ENV, manifest: { run: { env: { PATH: scratchFolder() } } } } });
    expect(JSON.parse((await run('a', 'env'))!)).toHaveProperty('ELECTRON_RUN_AS_NODE', '1');
  });

  test('starts only while its binary matches the pin', async () => {
    const script = '#!/bin/sh\nexec node main.mjs\n';
    const sha256 = createHash('sha256').update(script).digest('hex').toUpperCase();
    const { found } = await discover({ a: { manifest: { run: { command: './run', sha256 } } } });
    writeFiles(found[0]!.dir, { run: script });
    chmodSync(join(found[0]!.dir, 'run'), 0o755);
    const { host, status } = await loadHost(found);
    const { pid } = status('a');
    expect(isRunning(pid!)).toBe(true);

    writeFiles(found[0]!.dir, { run: `${script}# changed\n` });
    await expect(host.reload('a')).rejects.toThrow('but the manifest pins');
    expect(isRunning(pid!)).toBe(false);
  });

  test('in Python speaks UTF-8 in any locale, and leaves its folder as it was', async () => {
    const folder = scratchFolder({
      'py/extension.toml':
        'name = "py"\nversion = "1"\n[run]\ncommand = "python3"\nargs = ["main.py"]\nenv = { LC_ALL = "C", PYTHONUTF8 = "0" }',
      'py/main.py': 'import shout',
      'py/shout.py': readFileSync(new URL('../../support/fixtures/shout.py', import.meta.url)),
    });
    const { host } = await loadHost((await discoverExtensions(folder, 'user')).found);
    expect(await host.runHook('input', { text: 'héllo 語' })).toHaveProperty('value.text', 'HÉLLO 語');
    expect(readdirSync(join(folder, 'py')).sort()).toEqual(['extension.toml', 'main.py', 'shout.py']);
  });
});
