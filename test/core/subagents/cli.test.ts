import { expect, test } from 'vitest';
import { cli, jsonLines } from '../../support/cli.ts';
import { modelByPrompt, task } from './family.ts';

const PROMPT = 'Count \u001b[2Jfiles';

async function withOneChild(until?: Promise<void>) {
  const model = await modelByPrompt({
    go: [task(PROMPT), { text: 'There is one.' }],
    [PROMPT]: [{ tool: 'ls' }, { text: 'One.', until }],
  });
  const command = cli({ 'a.txt': '' }, { TERM: 'xterm' });
  command.configure({ model: 'local/m', providers: { local: model.provider } });
  return command;
}

test('--json carries a child’s progress, and its tokens are in the result', async () => {
  const events = jsonLines((await (await withOneChild()).berth('run', '--json', 'go')).stdout);
  const progress = events.filter(({ type }) => type === 'tool_progress').map(({ details }) => details);
  expect(progress[0]).toMatchObject({ status: 'running', toolCount: 0, turnDepth: 0 });
  expect(progress.at(-1)).toMatchObject({ status: 'done', currentTool: 'ls', toolCount: 1, turnDepth: 2 });
  expect(events.at(-1)).toMatchObject({ type: 'result', usage: { input: 40, output: 20 } });
});

test('a pipe gets one line for a child, when it ends', async () => {
  const { stdout, stderr } = await (await withOneChild()).berth('run', 'go');
  expect(stdout).toBe('There is one.\n');
  expect(stderr).toMatch(/files: done · \d+s · 1 call · 2 turns · local\/m\n/);
  expect(stderr).not.toMatch(/running/);
  expect(stderr).not.toContain('\u001b');
});

test('a terminal gets a live line, which is gone by the answer', async () => {
  const seen = Promise.withResolvers<void>();
  const terminal = (await withOneChild(seen.promise)).inTerminal('run', 'go');
  await terminal.answer('files: running · ls', '');
  seen.resolve();
  const { stdout } = await terminal.done;
  const afterLastErasure = stdout.split('\u001b[1A\u001b[J').at(-1);
  expect(afterLastErasure).toMatch(/files: done[^]*There is one/);
  expect(afterLastErasure).not.toContain('running');
  expect(stdout).not.toContain('\u001b[2J');
});
