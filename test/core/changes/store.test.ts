import { existsSync, readdirSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CHECKPOINT_LIMITS } from '../../../src/core/changes/limits.ts';
import { CheckpointStore } from '../../../src/core/changes/store.ts';
import { bash, project, write } from './project.ts';

const stored = (home, part) => {
  const folder = join(home, 'checkpoints', 'v1', part);
  return readdirSync(folder).map((name) => join(folder, name));
};

function limit(changed) {
  const usual = { ...CHECKPOINT_LIMITS };
  onTestFinished(() => void Object.assign(CHECKPOINT_LIMITS, usual));
  Object.assign(CHECKPOINT_LIMITS, changed);
}

function age(paths, days) {
  const then = new Date(Date.now() - days * 24 * 60 * 60 * 1000);
  for (const path of paths) utimesSync(path, then, then);
}

test('stores nothing for reading, one file for an edit, and all of it privately', async () => {
  const { home, prompt } = await project({ a: 'a', b: 'b' });
  await prompt({ tool: 'read', args: { path: 'a' } }, { tool: 'grep', args: { pattern: 'b' } });
  expect(existsSync(join(home, 'checkpoints'))).toBe(false);
  await prompt(write('a', 'A'));
  expect(stored(home, 'copies')).toHaveLength(2);
  for (const path of [join(home, 'checkpoints'), ...stored(home, 'copies'), ...stored(home, 'sessions')])
    expect(statSync(path).mode & 0o077).toBe(0);
});

test('says that it cannot cover commands in the home folder, and still covers edits', async () => {
  const { prompt, rewind, eventsOf } = await project({}, { folders: () => [homedir()] });
  const outcome = await rewind(await prompt(bash('true')), null);
  expect(outcome.gaps).toEqual(['the workspace holds your whole home folder']);
  expect(eventsOf('notice')).toMatchObject([{ text: expect.stringContaining('home folder') }]);
  expect((await rewind(await prompt(write('made', '')))).restored).toEqual([join(homedir(), 'made')]);
});

test('refuses a tree that is too large before it copies anything', async () => {
  const files = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`f${index}`, '']));
  const { folder, home, prompt, rewind } = await project(files);
  for (const name of Object.keys(files)) truncateSync(join(folder, name), 30 * 1024 * 1024);
  expect((await rewind(await prompt(bash('true')))).gaps).toEqual([expect.stringContaining('over 512 MiB')]);
  limit({ entries: 10 });
  expect((await rewind(await prompt(bash('true')))).gaps).toEqual([expect.stringContaining('over 10 files')]);
  expect(existsSync(join(home, 'checkpoints', 'v1', 'copies'))).toBe(false);
});

test('drops copies that no chat needs, and chats that are old or no longer fit', async () => {
  const { home, runtime, prompt } = await project({ a: 'a', untouched: 'u' });
  const prune = () => new CheckpointStore(home, () => {}).prune();
  const counts = () => ['sessions', 'copies'].map((part) => stored(home, part).length);
  await prompt(bash('echo 1 > a'));
  await prune();
  expect(counts()).toEqual([1, 3]);
  age(stored(home, 'copies'), 2);
  await prune();
  expect(counts()).toEqual([1, 2]);
  age(stored(home, 'sessions'), 31);
  await prune();
  expect(counts()).toEqual([0, 0]);

  runtime.newSession();
  await prompt(write('a', '2'));
  age([...stored(home, 'sessions'), ...stored(home, 'copies')], 2);
  limit({ storeBytes: 1 });
  await prune();
  expect(counts()).toEqual([0, 0]);
});

test('leaves a file alone if its copy is damaged', async () => {
  const { home, prompt, rewind, read } = await project({ a: 'a' });
  const id = await prompt(write('a', 'A'));
  for (const path of stored(home, 'copies')) truncateSync(path, 5);
  expect((await rewind(id)).failed).toMatchObject([{ why: 'its saved copy is missing or damaged' }]);
  expect(read('a')).toBe('A');
});

test("drops a deleted chat's checkpoints", async () => {
  const { home, runtime, prompt } = await project({ a: 'a' });
  await prompt(write('a', 'A'));
  await runtime.sessions.delete(runtime.session.id);
  expect(stored(home, 'sessions')).toEqual([]);
});
