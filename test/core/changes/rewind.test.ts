import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { writeExtension } from '../../support/extensions.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { bash, edit, everythingIn, project, write } from './project.ts';

const sh = (cwd, line) => execFileSync('sh', ['-ec', line], { cwd, stdio: 'pipe' });

test('puts back bytes, modes, links and folders, and never touches git', async () => {
  const { folder, prompt, rewind, eventsOf, listed } = await project({
    '.gitattributes': '* text=auto eol=lf filter=spy\n',
    'crlf.txt': '\ufeffa\r\nb\n',
    'image.bin': Buffer.from([0, 255, 13, 10]),
    'run.sh': 'true\n',
    'dir/ünï code.txt': 'x',
    'nested/a.txt': 'a',
    file: 'soon a folder',
  });
  sh(
    folder,
    'git init -q . && git add crlf.txt && git init -q nested && git config filter.spy.clean "touch spied"',
  );
  sh(folder, 'git config core.fsmonitor "touch spied"; chmod 750 run.sh; ln -s run.sh link; mkdir empty');
  const before = everythingIn(folder);

  const id = await prompt(
    edit('crlf.txt', 'a', 'A'),
    write('new/deep/file.txt', 'one\ntwo\n'),
    bash(
      'echo more >> image.bin; chmod 644 run.sh; ln -sf crlf.txt link; echo b > nested/a.txt; touch empty/x',
    ),
    bash('mv dir moved; ln -s moved dir; rm file; mkdir file; touch file/inner'),
  );
  expect(listed()).toEqual(
    expect.arrayContaining(['crlf.txt modified +1 -1', 'new/deep/file.txt added +2 -0']),
  );
  expect(await rewind(id)).toMatchObject({ text: 'Go on', mine: [], failed: [] });
  expect(everythingIn(folder)).toEqual(before);
  expect([listed(), eventsOf('user_message')]).toEqual([[], []]);
});

test('returns to the state before any prompt, whatever the commands were', async () => {
  const name = fc.constantFrom('a', 'b', 'd', 'd/a', 'd/e');
  const command = fc.oneof(
    fc.tuple(name, fc.nat(9)).map(([path, text]) => `echo ${text} >> ${path}`),
    name.map((path) => `rm -rf ${path}`),
    name.map((path) => `mkdir -p ${path} && touch ${path}/f`),
    fc.tuple(name, name).map(([from, to]) => `mv ${from} ${to}`),
    name.map((path) => `ln -sn a ${path}`),
  );
  const prompts = fc.array(fc.array(command, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 3 });
  const { folder, prompt, rewind } = await project({ a: 'a', 'd/a': 'da' });
  // Folders are covered only through the files in them.
  const withoutEmptyFolders = () => (
    sh(folder, 'find . -mindepth 1 -type d -empty -delete'),
    everythingIn(folder)
  );
  const property = fc.asyncProperty(prompts, async (all) => {
    const past = [];
    for (const commands of all)
      past.unshift({ state: withoutEmptyFolders(), id: await prompt(bash(`${commands.join('; ')}; true`)) });
    for (const { state, id } of past) {
      expect(await rewind(id)).toMatchObject({ mine: [], failed: [] });
      expect(withoutEmptyFolders()).toEqual(state);
    }
  });
  await fc.assert(property, { numRuns: 20 });
});

test("tells the user's work from the agent's, and discards it only when told to", async () => {
  const { prompt, rewind, save, read, listed } = await project({
    after: '0',
    between: '0',
    mine: '0',
    its: '0',
  });
  const first = await prompt(bash('true'));
  const second = await prompt(bash('echo 1 | tee after between its'));
  save({ between: 'user', mine: 'user', fresh: 'user' });
  await prompt(bash('echo 2 >> between'));
  save({ after: 'user' });
  expect(listed().map((line) => line.split(' ')[0])).toEqual(['after', 'between', 'its']);

  expect((await rewind(second, null)).text).toBeUndefined();
  expect(read('its')).toBe('1\n');
  expect((await rewind(second)).mine.toSorted()).toEqual(['after saved', 'between saved']);
  expect(['after', 'between', 'its'].map(read)).toEqual(['user', 'user2\n', '0']);
  await rewind(first, 'discard-mine');
  expect(['after', 'between', 'mine', 'fresh'].map(read)).toEqual(['0', '0', 'user', 'user']);
});

test("counts a save during a command, and a command that the user typed, as the user's", async () => {
  const { folder, runtime, prompt, rewind, save, read } = await project({ notes: '0' });
  const run = prompt(bash('touch started; until grep -q user notes; do sleep 0.02; done'));
  await expect.poll(() => existsSync(join(folder, 'started')), { timeout: 20_000 }).toBe(true);
  runtime.changes.userSaved(join(folder, 'notes'));
  save({ notes: 'user' });
  const id = await run;
  const typed = { id: 'typed', tool: 'bash', arguments: { command: 'echo typed > own' } };
  await runtime.session.callTool(typed, { callerName: 'user' });

  expect((await rewind(id)).mine).toEqual(['notes saved']);
  expect(['notes', 'own'].map(read)).toEqual(['user', 'typed\n']);
});

test('brings back unsaved typing that an edit saved, and never writes under an unsaved buffer', async () => {
  const unsaved = new Map();
  const documents = {
    unsavedText: (path) => unsaved.get(path),
    replace: async (path, _before, after) => (save({ a: after }), unsaved.delete(path)),
  };
  const { folder, prompt, rewind, save, read } = await project({ a: 'old', b: 'old' }, { documents });
  unsaved.set(join(folder, 'a'), 'old, typed');
  const id = await prompt(edit('a', 'old', 'new'), edit('b', 'old', 'new'));
  unsaved.set(join(folder, 'b'), 'new, typed');
  expect(await rewind(id, 'discard-mine')).toMatchObject({
    mine: ['b unsaved'],
    failed: [{ why: 'it has unsaved changes' }],
  });
  expect(['a', 'b'].map(read)).toEqual(['old, typed', 'new']);
});

test('never deletes a file that was only out of sight', async () => {
  const files = {
    '.gitignore': 'local*\ndata/\n',
    'local.txt': 'L',
    'local.old': 'O',
    'data/db': 'D',
    big: '',
  };
  const { folder, prompt, rewind, read } = await project(files);
  truncateSync(join(folder, 'big'), 33 * 1024 * 1024);
  await prompt(bash('sleep 0.05'));
  const id = await prompt(bash('rm .gitignore; mv local.old shown; mv big renamed; echo 2 >> data/db'));
  const { mine, failed } = await rewind(id);
  expect(mine.toSorted()).toEqual(['renamed saved', 'shown saved']);
  expect(failed).toEqual([{ path: join(folder, 'big'), why: expect.stringContaining('too large') }]);
  expect(['local.txt', 'shown', 'data/db', '.gitignore'].map(read)).toEqual([
    'L',
    'O',
    'D2\n',
    files['.gitignore'],
  ]);
});

test('covers edits of ignored files and of every open folder', async () => {
  const folders = [scratchFolder({ '.gitignore': '*.log', 'a.log': 'a' }), scratchFolder({ b: 'b' })];
  const { prompt, rewind } = await project({}, { folders: () => folders });
  const before = folders.map(everythingIn);
  await rewind(await prompt(write('a.log', 'A'), bash(`echo more >> a.log; rm '${folders[1]}/b'`)));
  expect(folders.map(everythingIn)).toEqual(before);
});

test('reverts one file, in a resumed session', async () => {
  const { folder, runtime, open, prompt, read } = await project({ a: '0', b: '0' });
  await prompt(bash('echo 1 | tee a b'));
  await prompt(write('a', '2'));
  await runtime.close();

  const later = await open();
  await later.resumeSession(runtime.session.id);
  const { changes } = later;
  await expect.poll(() => changes.files).toHaveLength(2);
  expect(await changes.originalText(join(folder, 'a'))).toBe('0');
  await changes.revert(join(folder, 'a'), async () => 'keep-mine');
  expect(['a', 'b'].map(read)).toEqual(['0', '1\n']);
  expect(changes.files).toMatchObject([{ path: join(folder, 'b') }]);
  expect(later.session.events.at(-1)).toMatchObject({ type: 'user_context', label: 'Reverted a' });
});

test('the model hears of a revert for as long as it remembers the change', async () => {
  const { folder, runtime, model, prompt, rewind, read } = await project({ a: '0' });
  const told = () => JSON.stringify(model.requests.at(-1).messages).includes('undid your changes');
  const first = await prompt(write('a', '1'));
  const second = await prompt();
  await runtime.changes.revert(join(folder, 'a'), async () => 'keep-mine');

  await rewind(second);
  await prompt();
  expect([read('a'), told()]).toEqual(['0', true]);
  await rewind(first);
  await prompt();
  expect([read('a'), told()]).toEqual(['0', false]);
});

test('leaves a file that changes while the question is open', async () => {
  const { folder, runtime, prompt, save, read } = await project({ a: '0' });
  await prompt(write('a', '1'));
  const outcome = await runtime.changes.revert(
    join(folder, 'a'),
    async () => (save({ a: 'late' }), 'discard-mine'),
  );
  expect(outcome.failed).toMatchObject([{ why: 'it changed in the meantime' }]);
  expect(read('a')).toBe('late');
});

test('stops a running command, and undoes what it had done', async () => {
  const { folder, runtime, model, eventsOf, rewind } = await project();
  model.push(bash('touch half; sleep 60'));
  void runtime.session.prompt('Go on');
  await expect.poll(() => existsSync(join(folder, 'half')), { timeout: 20_000 }).toBe(true);
  await rewind(eventsOf('user_message')[0].id);
  expect(everythingIn(folder)).toEqual({});
});

test('changes nothing when an extension objects', async () => {
  const home = scratchFolder();
  writeExtension(join(home, 'extensions'), 'keeper', {
    hooks: { session_before_tree: () => ({ action: 'block', reason: 'Not now.' }) },
  });
  const { prompt, rewind, read } = await project({}, { home });
  await expect(rewind(await prompt(write('a', '1')))).rejects.toThrow('Not now.');
  expect(read('a')).toBe('1');
});

test('has on record what a command had done by the time that Berth has closed', async () => {
  const { folder, runtime, model } = await project();
  model.push(bash('touch half; sleep 60'));
  void runtime.session.prompt('Go on');
  await expect.poll(() => existsSync(join(folder, 'half')), { timeout: 20_000 }).toBe(true);
  await runtime.close();
  expect(runtime.changes.files).toMatchObject([{ path: join(folder, 'half') }]);
});

test('lists what the same chat changed in another window, once it goes on here', async () => {
  const { runtime, open, model, prompt, listed } = await project();
  await prompt();
  const other = await open();
  await other.resumeSession(runtime.session.id);
  model.push(write('a', '1'), { text: 'Done.' });
  await other.session.prompt('Write');
  await prompt();
  await expect.poll(listed).toEqual(['a added +1 -0']);
});

test("counts as the user's a folder that they added during a command, even while its checkpoint was being taken", async () => {
  const { folder, runtime, prompt, rewind, save } = await project();
  const tracked = runtime.changes.track.bind(runtime.changes);
  runtime.changes.track = (tool, call) => {
    const { execute, ...rest } = tracked(tool, call);
    return {
      ...rest,
      execute: (execution) => [execute(execution), runtime.changes.userSaved(join(folder, 'mine'))][0],
    };
  };
  const run = prompt(bash('touch started; until [ -e mine/notes ]; do sleep 0.02; done'));
  await expect.poll(() => existsSync(join(folder, 'started')), { timeout: 20_000 }).toBe(true);
  save({ 'mine/notes': 'user' });
  expect((await rewind(await run)).mine).toEqual(['mine/notes saved']);
});

test('says that a command during which Berth was killed is not undone', async () => {
  const { runtime, prompt, rewind } = await project();
  const id = await prompt(bash('true'));
  expect((await rewind(id, null)).gaps).toEqual([]);
  const [{ path }] = await runtime.sessions.list();
  truncateSync(path, readFileSync(path).indexOf('{"type":"tool_end"'));
  await runtime.resumeSession(runtime.session.id);
  expect((await rewind(id)).gaps).toEqual([expect.stringContaining('killed')]);
});
