import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli } from '../../support/cli.ts';
import { writeExtension } from '../../support/extensions.ts';
import { scratchFolder, writeFiles } from '../../support/scratch.ts';
import { commit, registry, tarball } from './sources.ts';

const greeter = (greeting = 'hello') =>
  writeExtension(scratchFolder(), 'greeter', { data: greeting, tools: { greet: (_, ext) => ext.data } }).dir;

function user(env: Record<string, string> = {}) {
  const temporary = scratchFolder();
  const berth = cli({}, { TMPDIR: temporary, NODE_DISABLE_COMPILE_CACHE: '1', ...env });
  return {
    ...berth,
    installed: join(berth.userExtensions, 'greeter'),
    install: (...args: string[]) => berth.berth('ext', 'install', '--yes', ...args),
    greeting: async () => (await berth.berth('call', 'greeter.greet')).stdout,
    leftovers: () => [berth.home, berth.folder, temporary].flatMap((dir) => readdirSync(dir)),
  };
}

describe('install', () => {
  test('shows what will run, and needs a yes', async () => {
    const { berth, inTerminal, leftovers, greeting } = user();
    const dir = greeter();
    const unasked = await berth('ext', 'install', dir);
    expect(unasked.code).toBe(1);
    expect(unasked.stderr).toMatch(/greeter 1.0.0[^]*Runs: node main.mjs[^]*as you[^]*add --yes/);
    for (const keys of ['n\n', '\x03']) {
      const declined = inTerminal('ext', 'install', dir);
      await declined.answer('Install it?', keys);
      expect((await declined.done).code).toBe(1);
    }
    expect(leftovers()).toEqual([]);

    const agreed = inTerminal('ext', 'install', dir);
    await agreed.answer('Install it?', 'y\n');
    expect((await agreed.done).code).toBe(0);
    expect(await greeting()).toBe('hello\n');
    expect((await berth('ext', 'install', dir)).stderr).toContain('Remove it first');
  });

  test('takes a commit from git, and runs no hook', async () => {
    const dir = greeter('old');
    const { url, sha } = commit(dir);
    writeFiles(dir, { 'main.mjs': 'broken' });
    commit(dir);
    const hooks = scratchFolder();
    writeFiles(hooks, {
      'post-checkout': `#!/bin/sh\ntouch "${hooks}/ran"\n`,
      config: `[core]\nhooksPath = ${hooks}\n`,
    });
    chmodSync(join(hooks, 'post-checkout'), 0o755);

    const { install, installed, greeting } = user({
      GIT_CONFIG_GLOBAL: join(hooks, 'config'),
      GIT_DIR: join(hooks, 'other'),
    });
    expect((await install(`${url}#${sha}`)).code).toBe(0);
    expect(await greeting()).toBe('old\n');
    expect(readdirSync(hooks)).toEqual(['config', 'post-checkout']);
    expect(readdirSync(installed)).not.toContain('.git');
  });

  test("a project's waits for approval", async () => {
    const { install, berth, projectExtensions } = user();
    expect((await install(tarball(greeter()), '--project')).stderr).toContain('berth trust');
    expect(readdirSync(projectExtensions)).toEqual(['greeter']);
    expect((await berth('call', 'greeter.greet')).code).not.toBe(0);
  });

  test(
    'takes a package and its dependencies from npm, and runs scripts only when asked',
    { timeout: 90_000 },
    async () => {
      const marks = scratchFolder();
      const scripts = (name: string) => ({
        postinstall: `touch "${marks}/${name}"`,
        prepare: `touch "${marks}/${name}-prepare"`,
      });
      const dependency = scratchFolder({
        'package.json': JSON.stringify({ name: 'dep', version: '1.0.0', scripts: scripts('dep') }),
      });
      const dir = greeter();
      writeFiles(dir, {
        'package.json': JSON.stringify({
          name: 'pkg',
          version: '1.0.0',
          dependencies: { dep: '1' },
          scripts: scripts('pkg'),
        }),
        '.npmrc': 'ignore-scripts=false',
      });
      const { env } = await registry([dir, dependency]);

      const careful = user(env);
      const { stderr, code } = await careful.install('npm:pkg@1');
      expect(stderr).toMatch(/without their scripts: dep@1[^]*Skips this install script: postinstall: touch/);
      expect(code).toBe(0);
      expect(existsSync(join(careful.installed, 'node_modules/dep/package.json'))).toBe(true);
      expect(await careful.greeting()).toBe('hello\n');

      const fromGit = greeter();
      writeFiles(fromGit, {
        'package.json': JSON.stringify({ dependencies: { dep: `git+${commit(dependency).url}` } }),
      });
      expect((await user(env).install(fromGit)).stderr).toMatch(/npm exited.*git/i);
      expect(readdirSync(marks)).toEqual([]);

      expect((await user(env).install('npm:pkg', '--run-scripts')).stderr).toContain(
        'Runs this install script',
      );
      expect(readdirSync(marks)).toEqual(expect.arrayContaining(['pkg', 'pkg-prepare']));
    },
  );

  test('reads a package.json that was saved with a BOM', async () => {
    const dir = greeter();
    writeFiles(dir, { 'package.json': '\ufeff{"scripts": {"install": "make"}}\r\n' });
    expect(await user().install(dir)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('Skips this install script: install: make'),
    });
  });

  test('an npm that would run the scripts of dependencies is not asked for them', async () => {
    const bin = scratchFolder({ npm: '#!/bin/sh\necho "$1" >> "$0.log"\necho 10.9.2\n' });
    chmodSync(join(bin, 'npm'), 0o755);
    const dir = greeter();
    writeFiles(dir, { 'package.json': JSON.stringify({ dependencies: { dep: '1' } }) });
    const { install, leftovers } = user({ PATH: `${bin}${delimiter}${process.env.PATH}` });
    expect(await install(dir)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Update to npm 11'),
    });
    expect(readFileSync(join(bin, 'npm.log'), 'utf8')).toBe('--version\n');
    expect(leftovers()).toEqual([]);
  });

  test('Ctrl+C during a download leaves nothing', async () => {
    const { env, requests } = await registry([]);
    const { start, leftovers } = user(env);
    const { child, done } = start('ext', 'install', 'npm:stalls', '--yes', '--project');
    await expect.poll(() => requests, { timeout: 20_000 }).toContain('/stalls');
    child.kill('SIGINT');
    expect(await done).toMatchObject({ code: 1, stderr: 'berth: Stopped.\n' });
    expect(leftovers()).toEqual([]);
  });

  const spoiled = (spoil: (dir: string) => unknown) => {
    const dir = greeter();
    spoil(dir);
    return dir;
  };

  test.each<[string, () => string, string]>([
    ['a missing folder', () => 'left-pad', 'write npm:NAME'],
    ['a missing branch', () => `${commit(greeter()).url}#nope`, 'nope'],
    ['no manifest', () => commit(scratchFolder({ a: '' })).url, 'no extension.toml at the top'],
    [
      'a name that is a path',
      () => writeExtension(scratchFolder(), 'x', { manifest: { name: '../x' } }).dir,
      'extension.toml:1: name',
    ],
    [
      'an absolute link',
      () => commit(spoiled((dir) => symlinkSync(scratchFolder(), join(dir, 'out')))).url,
      'out is a link',
    ],
    ['a relative link', () => tarball(spoiled((dir) => symlinkSync('..', join(dir, 'up')))), 'up is a link'],
    [
      'a pipe',
      () => tarball(spoiled((dir) => execFileSync('mkfifo', [join(dir, 'pipe')]))),
      'not an ordinary file',
    ],
    [
      'a member that climbs out',
      () => tarball(greeter(), '-P', '--transform=s,serve,../../../serve,'),
      'tar exited',
    ],
    ['a damaged tarball', () => join(scratchFolder({ 'a.tgz': 'not one' }), 'a.tgz'), 'a.tgz'],
  ])('refuses %s and leaves nothing', async (_, source, message) => {
    const { install, leftovers } = user();
    const { code, stderr } = await install(source(), '--project');
    expect(stderr).toContain(message);
    expect(code).not.toBe(0);
    expect(leftovers()).toEqual([]);
  });

  test('does not follow a project whose .berth leads elsewhere', async () => {
    const { install, berth, folder } = user();
    const elsewhere = scratchFolder();
    const { dir } = writeExtension(join(elsewhere, 'extensions'), 'theirs');
    symlinkSync(elsewhere, join(folder, '.berth'));
    expect((await install(greeter(), '--project')).stderr).toContain('leads out of the project');
    expect((await berth('ext', 'remove', 'theirs', '--project', '--yes')).code).toBe(2);
    expect(readdirSync(join(dir, '..'))).toEqual(['theirs']);
  });
});

describe('remove', () => {
  test('deletes an untouched copy without asking', async () => {
    const { install, berth, userExtensions } = user();
    for (const source of [greeter(), commit(greeter()).url]) {
      await install(source);
      expect(await berth('ext', 'remove', 'greeter')).toMatchObject({
        code: 0,
        stderr: expect.stringContaining('still at'),
      });
      expect(readdirSync(userExtensions)).toEqual([]);
    }
  });

  test.each<[string, (installed: string, source: string) => unknown, string]>([
    ['it was edited', (installed) => writeFiles(installed, { 'notes.md': 'mine' }), 'have changed since'],
    ['it has a history', (installed) => commit(installed), 'have changed since'],
    ['its source has gone', (_, source) => rmSync(source, { recursive: true }), 'only copy'],
    ['its source has moved on', (_, source) => writeFiles(source, { 'main.mjs': '' }), 'only copy'],
  ])('asks first if %s', async (_, change, message) => {
    const { install, berth, installed } = user();
    const source = greeter();
    await install(source);
    change(installed, source);
    expect(await berth('ext', 'remove', 'greeter')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
    expect(existsSync(installed)).toBe(true);
  });

  test("says so before it deletes someone's own work, even with --yes", async () => {
    const { berth, userExtensions } = user();
    const { dir } = writeExtension(userExtensions, 'mine');
    expect((await berth('ext', 'remove', 'mine', '--project')).stderr).toContain('leave out --project');
    expect(await berth('ext', 'remove', 'mine', '--yes')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('only copy'),
    });
    expect(existsSync(dir)).toBe(false);
  });

  test('takes away a link and not what it leads to, and no name is a path', async () => {
    const { berth, userExtensions, installed } = user();
    const dir = greeter();
    mkdirSync(userExtensions);
    symlinkSync(dir, installed);
    for (const name of ['..', '.', dir]) expect((await berth('ext', 'remove', name, '--yes')).code).toBe(2);
    expect((await berth('ext', 'remove', 'greeter')).code).toBe(0);
    expect(readdirSync(userExtensions)).toEqual([]);
    expect(readFileSync(join(dir, 'extension.toml'), 'utf8')).toContain('greeter');
  });
});
