import { afterAll, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { fixtureServer } from '../support/mcp.ts';
import { writeFiles } from '../support/scratch.ts';
import { startServer } from './session.ts';

const { child, open } = await startServer();
afterAll(() => void child.stdin.end());

const SETTINGS = '\ufeff{\r\n"permissions": {"deny": [\r\n"github"]}}';
const MANIFEST = 'name = "a"\nversion = "1"\n[run]\ncommand = "true"\n[capabilites]\n';

test('berth status gives the warnings that the editor does, but none for a project that is not trusted', async () => {
  const { berth, home } = cli({
    '.berth/config.json': SETTINGS,
    '.berth/extensions/a/extension.toml': MANIFEST,
  });
  writeFiles(home, {
    'config.json': SETTINGS,
    'mcp.json': JSON.stringify({ mcpServers: { github: fixtureServer().entry } }),
    'extensions/a/extension.toml': MANIFEST,
  });
  const inEditor = [
    ...(await (await open('settings', SETTINGS)).problems()),
    ...(await (await open('manifest', MANIFEST)).problems()),
  ].map(({ line, message }) => ({ line, message }));

  expect(inEditor).toHaveLength(2);
  expect(JSON.parse((await berth('status', '--json')).stdout).warnings).toMatchObject(inEditor);
  expect((await berth('status')).stdout).toContain('config.json:3: the rule "github" denies nothing');
});

test.each([
  ['settings', 'config.json', '{\n"mcpTools": {\n"alowlist": []}}'],
  ['servers', 'mcp.json', '{"servers": {"a": {\n"command": "a",\n"args": 1}}}'],
  ['manifest', 'extensions/a/extension.toml', 'name = "a"\nversion = 1\nrun.command = "a"'],
] as const)('berth status gives the error that the editor does in the %s', async (kind, name, text) => {
  const { berth, home } = cli();
  writeFiles(home, { [name]: text });
  const [{ line, message }] = await (await open(kind, text)).problems();
  expect((await berth('status')).stdout).toContain(`${name}:${line}: ${message}`);
});
