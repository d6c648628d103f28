import { afterAll, expect, test } from 'vitest';
import { installUnruly } from '../faults/stage.ts';
import { type Editor, openEditor } from '../support/editor/index.ts';
import { scratchFolder } from '../support/scratch.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const patiently = { timeout: 60_000 };
const model = await scriptedModel();
const config = {
  model: 'local/scripted',
  providers: { local: model.provider },
  permissions: { allow: ['*.work'], deny: ['bash(git push *)'] },
};
const berthHome = scratchFolder({ 'config.json': JSON.stringify(config) });
let editor: Editor;

afterAll(async () => {
  await editor?.close();
  await model.close();
});

test('a window reload leaves no process behind, and the audit log still has the calls before it', async () => {
  const unruly = installUnruly(berthHome);
  editor = await openEditor({ folder: scratchFolder({ 'a.txt': 'alpha' }), berthHome });
  model.push(
    { tool: 'read', args: { path: 'a.txt' } },
    { tool: 'bash', args: { command: 'git push --token hunter22' } },
    { tool: 'server.work', args: { call: '1' } },
    { tool: 'worker.work', args: { call: '2' } },
  );
  unruly.order({ role: 'worker', stage: 'call', kind: 'ignore signals and leave children' });
  await editor.runCommand('Berth: Ask…');
  await editor.type('Go.');
  await expect
    .poll(() => unruly.processes().filter((row) => /^ *\d+ tail/.test(row)), patiently)
    .toHaveLength(3);

  const before = unruly.processes();
  await editor.reload();
  await expect.poll(() => unruly.processes().filter((row) => before.includes(row)), patiently).toEqual([]);

  await editor.runCommand('Berth: Show Audit Log');
  const shown = async () =>
    (await editor.page.locator('.editor-instance .view-lines').innerText()).replaceAll(/\s+/g, ' ');
  await expect
    .poll(shown, patiently)
    .toContain('denied agent: bash git push --token *** [rule: deny bash(git push *);');
  expect(await shown()).toContain('ok agent: server.work [rule: allow *.work;');
  await editor.screenshot('audit');
});
