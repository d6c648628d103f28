import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Installation } from '../../src/editor/shell-command/installation.ts';
import { launcherFor } from '../../src/editor/shell-command/launcher.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { run } from './machine.ts';

const ECHO = 'console.log(JSON.stringify(process.argv.slice(1)))';

/** An editor whose folder has a name that a shell could trip over. */
function editor(home: string, PATH = '') {
  const extensions = join(scratchFolder(), `Zoë's "$(x)" *`);
  const cli = (version: string) => join(extensions, `berth.berth-${version}`, 'dist', 'berth.js');
  writeFiles(extensions, { 'berth.berth-1/dist/berth.js': ECHO });
  const at = (version: string) =>
    new Installation(launcherFor(process.platform, process.execPath, cli(version)), home, { PATH });
  return { extensions, cli, at };
}

const echo = async (file: string, ...args: string[]) =>
  JSON.parse(await run(file, args, { env: { PATH: '' } }));

test('it passes arguments as they are, outlives an update, and says so when Berth is gone', async () => {
  const { extensions, cli, at } = editor(scratchFolder());
  const file = await at('1').install();
  expect(await echo(file, 'a b', '', '*', '$HOME')).toEqual([cli('1'), 'a b', '', '*', '$HOME']);

  renameSync(join(extensions, 'berth.berth-1'), join(extensions, 'berth.berth-2'));
  expect(await echo(file)).toEqual([cli('2')]);
  writeFiles(extensions, { 'berth.berth-3/dist/berth.js': ECHO });
  await at('3').refresh();
  expect(await echo(file)).toEqual([cli('3')]);

  rmSync(extensions, { recursive: true });
  await expect(echo(file)).rejects.toThrow('Open the editor once, or delete this file');
});

test('a second editor takes it over only when asked', async () => {
  const home = scratchFolder();
  const [first, second] = [editor(home), editor(home)];
  const file = await first.at('1').install();
  await second.at('1').refresh();
  expect(await echo(file)).toEqual([first.cli('1')]);
  await second.at('1').install();
  expect(await echo(file)).toEqual([second.cli('1')]);
});

test('it goes in ~/bin when only that is on the PATH', async () => {
  const home = scratchFolder();
  expect(await editor(home, `/usr/bin:${home}/bin/`).at('1').install()).toBe(join(home, 'bin', 'berth'));
});

test("someone else's file or link is neither replaced nor removed", async () => {
  const withFile = scratchFolder({ '.local/bin/berth': 'mine' });
  const withLink = scratchFolder();
  mkdirSync(join(withLink, '.local/bin'), { recursive: true });
  symlinkSync('../nowhere', join(withLink, '.local/bin/berth'));

  for (const home of [withFile, withLink]) {
    const installation = editor(home).at('1');
    await expect(installation.install()).rejects.toThrow('this extension did not write it');
    expect(await installation.refresh()).toBe(false);
    expect(await installation.uninstall()).toBeUndefined();
  }
  expect(readFileSync(join(withFile, '.local/bin/berth'), 'utf8')).toBe('mine');
});
