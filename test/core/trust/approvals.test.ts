import { chmodSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Approvals } from '../../../src/core/trust/approvals.ts';
import { changesSince, isOwnDoing } from '../../../src/core/trust/changes.ts';
import { diffOfReview } from '../../../src/core/trust/review.ts';
import { snapshotOfProgram } from '../../../src/core/trust/snapshot.ts';
import { scratchFolder, writeFiles } from '../../support/scratch.ts';

async function approvedProgram({ words = ['main.py'], files = {}, prepare = () => {} } = {}) {
  const folder = scratchFolder({ 'ext/main.py': 'one\n', 'ext/rules.json': '[]', 'README.md': '', ...files });
  prepare(folder);
  const approvals = new Approvals(scratchFolder(), () => {});
  const subject = async () => ({
    id: 'ext',
    folder,
    snapshot: await snapshotOfProgram(join(folder, 'ext'), words, folder),
  });
  await approvals.approve(await subject());
  const check = async (activity) => approvals.check(await subject(), activity);
  const changed = async (activity) => (await check(activity)).changes?.map(({ path }) => path) ?? [];
  return { folder, approvals, subject, check, changed, write: (more) => writeFiles(folder, more) };
}

test('a changed, added or removed file asks again and is shown', async () => {
  const { folder, write, check } = await approvedProgram();
  write({ 'ext/main.py': 'two\n', 'ext/lib/new.py': 'x\n', 'README.md': 'not part of it' });
  rmSync(join(folder, 'ext/rules.json'));
  const { changes } = await check();
  expect(changes.map(({ path }) => path)).toEqual(['lib/new.py', 'main.py', 'rules.json']);
  expect(await diffOfReview({ changes })).toContain('-one\n+two');
});

test('putting the content back restores the approval', async () => {
  const { write, check } = await approvedProgram();
  const before = await check();
  write({ 'ext/main.py': 'two\n' });
  expect((await check()).approved).toBe(false);
  write({ 'ext/main.py': 'one\n' });
  expect(await check()).toEqual(before);
});

test.each([
  ['../tools/my guard.py'],
  ['--script=../tools/my guard.py'],
  ['exec python3 "../tools/my guard.py"'],
])('a workspace file named as %s is covered', async (word) => {
  const { write, changed } = await approvedProgram({
    words: [word, '..'],
    files: { 'tools/my guard.py': '' },
  });
  write({ 'tools/my guard.py': 'changed', 'README.md': 'changed' });
  expect(await changed()).toEqual(['../tools/my guard.py']);
});

test('links into the workspace are followed, and a loop of them ends', async () => {
  const { write, changed } = await approvedProgram({
    files: { 'shared/a.py': '' },
    prepare(folder) {
      symlinkSync('../shared', join(folder, 'ext/lib'));
      symlinkSync('../ext', join(folder, 'shared/back'));
    },
  });
  write({ 'shared/a.py': 'changed' });
  expect(await changed()).toEqual(['lib/a.py']);
});

test('what was shown is approved, not what is on disk by then', async () => {
  const { approvals, subject, write, changed } = await approvedProgram();
  const shown = await subject();
  write({ 'ext/main.py': 'swapped' });
  await approvals.approve(shown);
  expect(await changed()).toEqual(['main.py']);
});

test('data that a program writes as it runs never voids its approval', async () => {
  const { write, check } = await approvedProgram();
  const before = await check();
  write({ 'ext/state.json': '1', 'ext/logs/run.log': 'a' });
  expect(await check('running')).toEqual(before);
  write({ 'ext/state.json': '2' });
  expect(await check('stopped')).toEqual(before);
});

test('code that it generates at start-up is pinned as it was then', async () => {
  const { write, changed } = await approvedProgram();
  write({ 'ext/.venv/lib/site.py': 'generated' });
  expect(await changed('starting')).toEqual([]);
  expect(await changed('stopped')).toEqual([]);
  write({ 'ext/.venv/lib/site.py': 'planted' });
  expect(await changed('running')).toEqual(['.venv/lib/site.py']);
});

test.each(['json.py', 'lib/x.mjs', 'package.json', '.env', '__pycache__/main.cpython-311.pyc', 'util'])(
  '%s arriving while it runs asks again',
  async (name) => {
    const { write, changed } = await approvedProgram({ files: { 'ext/util.js': '' } });
    write({ [`ext/${name}`]: 'x' });
    expect(await changed('running')).toEqual([name]);
  },
);

test.each(['uv.lock', 'package-lock.json', 'Makefile'])(
  'a change to the %s that it made at start-up asks again',
  async (name) => {
    const { write, changed } = await approvedProgram();
    write({ [`ext/${name}`]: 'generated' });
    expect(await changed('starting')).toEqual([]);
    write({ [`ext/${name}`]: 'pulled' });
    expect(await changed('running')).toEqual([name]);
  },
);

test('a log that it wrote under another Berth process does not ask again, but other new files do', async () => {
  const { write, changed } = await approvedProgram();
  write({ 'ext/audit.log': 'a', 'ext/more-rules.json': '[]' });
  expect(await changed('stopped')).toEqual(['more-rules.json']);
});

test('an executable arriving while it runs asks again', async () => {
  const { folder, write, changed } = await approvedProgram();
  write({ 'ext/helper': 'x' });
  chmodSync(join(folder, 'ext/helper'), 0o755);
  expect(await changed('running')).toEqual(['helper']);
});

test('no change to a file that the user approved is ever put down to the program', async () => {
  const paths = fc.constantFrom('a.py', 'b.json', 'c.log', 'd');
  const state = fc.record({ hash: fc.constantFrom('1', '2'), executable: fc.boolean() });
  const snapshot = fc.array(fc.tuple(paths, state)).map((entries) => new Map(entries));
  await fc.assert(
    fc.property(
      snapshot,
      snapshot,
      fc.constantFrom('stopped', 'starting', 'running'),
      (approved, now, activity) => {
        const asked = changesSince(approved, now).filter((change) => !isOwnDoing(change, now, activity));
        const altered = [...approved.keys()].filter(
          (path) => approved.get(path).hash !== now.get(path)?.hash,
        );
        expect(asked.map(({ path }) => path)).toEqual(expect.arrayContaining(altered));
      },
    ),
  );
});

test("an approval covers a program's secret files, but keeps no copy of them", async () => {
  const dir = scratchFolder({ '.env': 'TOKEN=hunter2', 'main.js': 'start()' });
  const snapshot = await snapshotOfProgram(dir, [], dir);
  expect([...snapshot].map(([name, { text }]) => [name, text])).toEqual([
    ['.env', undefined],
    ['main.js', 'start()'],
  ]);
});
