import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { modelByPrompt, task, toolResults } from '../core/subagents/family.ts';
import { openEditor } from '../support/editor/index.ts';
import { scratchFolder } from '../support/scratch.ts';

const SOON = { timeout: 30_000 };
const ASKED = 'How are tool calls kept safe?';
const [GATE, RULES, TESTS] = ['Map the gate', 'List the deny rules', 'Find the tests'];
const ALONE = 'Read the licence';

test(
  'of three subagents one is steered and one stopped, and the parent is told',
  { timeout: 300_000 },
  async () => {
    const [steered, wrappedUp] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const model = await modelByPrompt({
      [ASKED]: [[task(GATE), task(RULES), task(TESTS)], { text: 'Every call passes **one gate**.' }],
      [GATE]: [
        { tool: 'grep', args: { pattern: 'class Gate', path: 'src' } },
        { text: 'It is in one file.', tool: 'read', args: { path: 'src/core/tools/gate.ts' } },
        { text: 'Gate.call checks the arguments, then the rules.', until: steered.promise },
        { text: 'Hooks run after the rules.' },
      ],
      [RULES]: [
        { tool: 'ls', args: { path: 'src/core/tools/permissions' } },
        { text: 'They are parsed in rules.ts', stall: true },
      ],
      [TESTS]: [
        { tool: 'find', args: { pattern: '**/gate*.test.ts' } },
        { text: 'They are in test/core/tools.' },
      ],
      [ALONE]: [
        { tool: 'read', args: { path: 'LICENSE' }, until: wrappedUp.promise },
        { text: 'It is MIT.' },
      ],
    });
    const folder = scratchFolder();
    execFileSync('git', ['clone', '--quiet', '--depth=1', '--no-local', '.', folder]);
    const config = { model: 'local/scripted', providers: { local: model.provider } };
    const editor = await openEditor({
      folder,
      berthHome: scratchFolder({ 'config.json': JSON.stringify(config) }),
    });
    onTestFinished(async ({ task: { result } }) => {
      if (result?.state === 'fail') await editor.screenshot('subagents-failed');
      await editor.close();
    });
    const { page } = editor;
    const expectRow = (name: string, text: string) =>
      expect.poll(() => editor.treeItem(name).innerText(), SOON).toContain(text);
    const expectTab = (text: string) =>
      expect
        .poll(
          async () => (await page.locator('.editor-instance .view-lines').innerText()).replace(/\s+/g, ' '),
          SOON,
        )
        .toContain(text);
    const clickInline = async (name: string, action: RegExp) => {
      await editor.treeItem(name).hover();
      await editor.treeItem(name).getByRole('button', { name: action }).click();
    };

    await editor.runCommand('Berth: Focus on Subagents View');
    await page.getByRole('button', { name: 'Run Subagent' }).last().waitFor();
    await editor.screenshot('subagents-welcome');
    await editor.runCommand('Berth: Ask…');
    await editor.type(ASKED);
    await expectRow(TESTS, 'done');
    await expectRow(GATE, 'running · read');
    await expectRow(RULES, 'running · ls');
    await page.locator('.activitybar .badge-content').getByText('2', { exact: true }).waitFor();

    await editor.treeItem(GATE).click({ position: { x: 60, y: 10 } });
    await expectTab('> read src/core/tools/gate.ts');
    await editor.runCommand('Berth: Steer Subagent…');
    await editor.quickInput.filter({ hasText: RULES }).waitFor();
    await editor.screenshot('subagents-pick');
    await editor.pick(GATE);
    await editor.quickInput.filter({ hasText: `Steer: ${GATE}` }).waitFor();
    await editor.type('Cover the hooks too');
    await expectRow(GATE, '1 pending');
    await expectTab('Pending Cover the hooks too');
    await editor.treeItem(RULES).hover();
    await editor.screenshot('subagents-running');
    steered.resolve();
    await expectRow(GATE, 'done');
    await expectTab('Hooks run after the rules.');
    expect(await editor.treeItem(GATE).getAttribute('aria-selected')).toBe('true');
    expect(await editor.treeItem(GATE).innerText()).not.toContain('pending');

    await clickInline(RULES, /^Stop/);
    await expectRow(RULES, 'stopped');
    await editor.chat().getByText('one gate').waitFor();
    expect(toolResults(model.sent(ASKED)[1])).toEqual([
      expect.stringMatching(/^\[The user told this subagent: Cover the hooks too\][^]*Hooks run after/),
      expect.stringMatching(/^\[Incomplete: The user stopped[^]*parsed in rules.ts/),
      'They are in test/core/tools.',
    ]);
    await editor.screenshot('subagents-finished');

    await editor.runCommand('Berth: Run Subagent…');
    await editor.type(ALONE);
    await expectRow(ALONE, 'running');
    await editor.runCommand('Berth: Clear Finished Subagents');
    await editor.treeItem(GATE).waitFor({ state: 'detached' });
    await clickInline(ALONE, /^Wrap Up/);
    await expectRow(ALONE, 'wrapping up');
    wrappedUp.resolve();
    await expectTab('may have missed things.] It is MIT.');
    await editor.screenshot('subagents-answer');
  },
);
