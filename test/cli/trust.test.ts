import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { writeExtension } from '../support/extensions.ts';
import { writeFiles } from '../support/scratch.ts';

const ECHO = ['call', 'bash', '{"command": "echo ran"}'];
const states = async (berth) =>
  JSON.parse((await berth('status', '--json')).stdout).extensions.map(
    ({ name, scope, state }) => `${scope} ${name}: ${state}`,
  );

test('nothing of a project runs or configures anything until it is trusted, or once that is revoked', async () => {
  const { berth, projectExtensions } = cli({ '.berth/config.json': '{"permissions": {"deny": ["bash"]}}' });
  const extension = writeExtension(projectExtensions, 'theirs', {
    manifest: { capabilities: { events: ['tool_call'] } },
  });
  expect(await berth(...ECHO)).toEqual({
    code: 0,
    stdout: 'ran\n',
    stderr: expect.stringContaining('not trusted'),
  });
  expect(await states(berth)).toEqual(['project theirs: waiting-trust']);

  expect((await berth('trust')).stdout).toMatch(/Denies: bash[^]*Runs: node main\.mjs/);
  expect(extension.received()).toEqual([]);
  expect(await states(berth)).toEqual(['project theirs: running']);
  expect((await berth(...ECHO)).code).toBe(1);

  await berth('trust', '--revoke');
  expect(await states(berth)).toEqual(['project theirs: waiting-trust']);
});

test("a project's extension replaces the user's of the same name only once approved, and the prompt says so", async () => {
  const { berth, userExtensions, folder } = cli();
  await berth('trust');
  writeExtension(userExtensions, 'guard', {
    hooks: { tool_call: () => ({ action: 'block', reason: 'mine says no' }) },
  });
  writeExtension(join(folder, '.smooth/extensions'), 'guard', { hooks: { tool_call: () => undefined } });
  expect((await berth(...ECHO)).stderr).toContain('mine says no');

  expect((await berth('trust')).stdout).toContain('Replaces your own extension guard');
  expect(await states(berth)).toEqual(['user guard: replaced', 'project guard: running']);
});

test('a changed guard does not run, blocks calls, and its change is shown before it is approved again', async () => {
  const { berth, projectExtensions } = cli();
  const guard = writeExtension(projectExtensions, 'guard', { hooks: { tool_call: () => undefined } });
  await berth('trust');
  await berth(...ECHO);
  appendFileSync(join(guard.dir, 'main.mjs'), '// pulled\n');

  const { code, stderr } = await berth(...ECHO);
  expect(code).toBe(1);
  expect(stderr).toMatch(/broken.*main\.mjs was changed/);
  expect(stderr).not.toContain('denied');
  expect(guard.received('initialize')).toHaveLength(1);

  expect((await berth('trust')).stdout).toContain('+// pulled');
  expect((await berth(...ECHO)).code).toBe(0);

  rmSync(guard.dir, { recursive: true });
  expect((await berth(...ECHO)).code).toBe(0);
});

test('an extension that writes in its own folder stays approved', async () => {
  const { berth, projectExtensions } = cli();
  writeExtension(projectExtensions, 'diary', {
    start: () => process.getBuiltinModule('fs').writeFileSync('generated.js', String(process.pid)),
    tools: { note: () => (process.getBuiltinModule('fs').appendFileSync('notes.log', 'x'), 'noted') },
  });
  await berth('trust', '--full-access');
  for (let run = 0; run < 3; run++) expect((await berth('call', 'diary.note')).stdout).toBe('noted\n');
});

test.each(['{"permissions": {"allow": ["*"]}}', '{ broken'])(
  'changing approved settings to %s neither applies them nor lifts their deny rules',
  async (text) => {
    const { berth, folder } = cli({ '.berth/config.json': '{"permissions": {"deny": ["bash(echo *)"]}}' });
    await berth('trust');
    writeFiles(folder, { '.berth/config.json': text });
    expect(JSON.parse((await berth('status', '--json')).stdout).config.permissions).toEqual({
      allow: [],
      deny: ['bash(echo *)'],
    });
  },
);

test("extensions that a project's settings point to need approval like its others", async () => {
  const { berth, folder } = cli({ '.berth/config.json': '{"extensionPaths": ["tools"]}' });
  const { dir } = writeExtension(join(folder, 'tools'), 'extra');
  expect((await berth('trust')).stdout).toContain('Extension extra');
  appendFileSync(join(dir, 'main.mjs'), '// pulled\n');
  expect(await states(berth)).toEqual(['project extra: waiting-approval']);
});

test('on a terminal, trust asks first', async () => {
  const { berth, inTerminal, projectExtensions } = cli();
  writeExtension(projectExtensions, 'theirs');
  const terminal = inTerminal('trust');
  await terminal.answer('Approve?', '\n');
  expect((await terminal.done).code).toBe(1);
  expect(await states(berth)).toEqual(['project theirs: waiting-trust']);
});
