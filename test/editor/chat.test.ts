// One window, and one conversation that each test carries on.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Editor, openEditor } from '../support/editor/index.ts';
import { writeExtension } from '../support/extensions.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const patiently = { timeout: 30_000 };
const folder = scratchFolder({ 'sum.js': 'export function sum(a, b) {\n  return a - b;\n}\n' });
const berthHome = scratchFolder();
const model = await scriptedModel();
let editor: Editor;

const chat = () => editor.chat();
const composer = () => chat().getByRole('textbox', { name: 'Message' });
const button = (name) => chat().getByRole('button', { name, exact: true });
const lastHeard = () => model.requests.at(-1)?.messages.at(-1)?.content;

async function send(text) {
  await composer().fill(text);
  await composer().press('Enter');
}

async function answered(text) {
  await chat().getByRole('log').getByText(text).waitFor();
  await button('Stop').waitFor({ state: 'hidden' });
}

beforeAll(async () => {
  writeExtension(join(berthHome, 'extensions'), 'guard', {
    hooks: { tool_call: (call) => (JSON.stringify(call).includes('crash') ? process.exit(1) : undefined) },
  });
  editor = await openEditor({ folder, berthHome });
});

afterAll(async () => {
  await editor?.close();
  await model.close();
});

test('keeps a prompt when no model is chosen for it', async () => {
  await editor.runCommand('Berth: Ask…');
  await editor.type('Why does sum fail?');
  await button('Select Model…').waitFor();
  await editor.quickInput.getByText('Anthropic').first().waitFor();
  await editor.quickInput.locator('input[type=text]').press('Escape');
  await expect.poll(() => composer().inputValue(), patiently).toBe('Why does sum fail?');
  await editor.screenshot('chat-welcome');

  const config = { model: 'local/scripted', providers: { local: model.provider } };
  writeFiles(berthHome, { 'config.json': JSON.stringify(config) });
  await button('local/scripted').waitFor();
});

test('shows an answer while it streams, and steers the run with a message sent meanwhile', async () => {
  const { promise: until, resolve: finish } = Promise.withResolvers<void>();
  model.push({ thinking: 'Check the sign.', text: ['It **subtr', 'acts**'], until }, { text: 'Noted.' });
  await composer().press('Enter');
  await chat().locator('strong', { hasText: 'subtracts' }).waitFor();
  expect(await chat().getByText('Check the sign.').count()).toBe(0);

  await composer().fill('Keep');
  await composer().press('Shift+Enter');
  await composer().pressSequentially('it short\n');
  await chat().getByRole('article', { name: 'Queued' }).waitFor();
  finish();
  await answered('Noted.');
  expect(JSON.stringify(lastHeard())).toContain('Keep\\nit short');
  await chat().getByText('20 tokens in, 10 out').waitFor();
});

test('shows hostile Markdown as text, and loads nothing', async () => {
  const beacon = `${model.provider.baseUrl}/beacon`;
  const html = `<img src="${beacon}" onerror="document.body.remove()">`;
  model.push({
    text: `${html}\n\n![a chart](${beacon}) [quit](command:workbench.action.quit) [docs](${beacon})`,
  });
  await send('Read the page');
  await answered('a chart');

  const answer = chat().getByRole('article', { name: 'Agent' }).last();
  expect(await answer.innerText()).toContain(html);
  expect(await answer.locator('img').count()).toBe(0);
  expect(await answer.getByRole('link').allInnerTexts()).toEqual(['docs']);
  expect(model.headers).toHaveLength(model.requests.length);
});

test('applies an edit that is approved from its diff, without taking the focus to ask', async () => {
  const args = { path: 'sum.js', old_text: 'a - b', new_text: 'a + b' };
  model.push({ tool: 'read', args: { path: 'sum.js' } }, { tool: 'edit', args }, { text: 'Fixed.' });
  await send('Fix it');
  const added = chat().locator('.diff .added');
  expect(await added.textContent()).toBe('+  return a + b;');
  await editor.page.keyboard.type('still typing');
  expect(await composer().inputValue()).toBe('still typing');
  await editor.screenshot('chat-approval');

  await button('Allow once').click();
  await answered('Fixed.');
  expect(readFileSync(join(folder, 'sum.js'), 'utf8')).toContain('a + b');
  expect(await added.isVisible()).toBe(true);
});

test('keeps a question and the draft while hidden, and gives the model the reason for a denial', async () => {
  const { promise: until, resolve: finish } = Promise.withResolvers<void>();
  model.push({ tool: 'bash', args: { command: 'echo a\u202eb' }, until }, { text: 'Understood.' });
  await send('Check it');
  await composer().fill('a draft');
  await editor.runCommand('View: Show Explorer');
  finish();
  const badge = editor.page.getByRole('tab', { name: /Berth.*1 call to approve/ });
  await badge.click();

  await chat().getByRole('group', { name: 'Approve bash' }).getByText('echo a\\u202eb').first().waitFor();
  expect(await composer().inputValue()).toBe('a draft');
  await chat().getByRole('textbox', { name: 'Reason for denying' }).fill('Use npm test');
  await button('Deny').click();
  await answered('Understood.');
  expect(lastHeard()).toContain('Use npm test');
  await chat().getByText('Use npm test').waitFor();
  await badge.waitFor({ state: 'hidden' });
});

test('follows a long answer until the user scrolls up, and ends it on Stop', async () => {
  model.push({ text: `${'A line.\n\n'.repeat(60)}The last line.`, stall: true });
  await send('Go on');
  await chat().getByText('The last line.').waitFor();
  const viewport = chat().locator('.viewport');
  const fromEnd = () => viewport.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
  await expect.poll(fromEnd, patiently).toBeLessThan(2);

  await viewport.evaluate((box) => box.scrollTo({ top: 0 }));
  await button('Go to latest').waitFor();
  await button('Stop').click();
  await answered(/^Stopped/);
  expect(await viewport.evaluate((box) => box.scrollTop)).toBe(0);
});

test('takes a question away on Stop', async () => {
  model.push({ tool: 'bash', args: { command: 'echo never' } });
  await send('Again');
  await button('Allow once').waitFor();
  await button('Stop').click();
  await chat().getByRole('img', { name: 'Cancelled' }).waitFor();
  expect(await button('Allow once').count()).toBe(0);
});

test('starts afresh on New Chat', async () => {
  await editor.runCommand('Berth: New Chat');
  await chat().getByRole('heading', { name: 'What shall we work on?' }).waitFor();
  expect(await chat().getByRole('article').count()).toBe(0);
});

test('shows a retry, and the cause of a failed run', async () => {
  model.push({ status: 503, error: 'Overloaded' }, { status: 400, error: 'No such model' });
  await send('Hello');
  await answered('No such model');
  expect(await chat().getByRole('log').innerText()).toMatch(
    /Overloaded[^]*Trying again in \d+ s \(attempt 2 of/,
  );
});

test('disables a broken guard in one click from the call that it blocked', async () => {
  model.push({ tool: 'ls', args: { path: 'crash' } }, { text: 'It was blocked.' });
  await send('List the files');
  await answered('It was blocked.');
  await editor.screenshot('chat-broken-guard');
  await button('Disable').click();
  await editor.treeItem(/guard.*disabled/i).waitFor();
  expect(await chat().getByRole('img', { name: 'Blocked' }).count()).toBe(1);
});
