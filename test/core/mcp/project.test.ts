import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { describeReview, diffOfReview } from '../../../src/core/trust/review.ts';
import { httpServer } from '../../support/fixtures/mcp-http.ts';
import {
  answering,
  FIXTURE_SERVER,
  fixtureServer,
  openServers,
  readyServers,
  storedText,
} from '../../support/mcp.ts';
import { scratchFolder, writeFiles } from '../../support/scratch.ts';

const SCRIPT = readFileSync(FIXTURE_SERVER, 'utf8');
const file = (servers, rest = {}) => JSON.stringify({ mcpServers: servers, ...rest });
const own = (...args) => ({ command: 'node', args: ['server.mjs', '{}', ...args] });
const project = (servers, files = {}) =>
  scratchFolder({ '.mcp.json': file(servers), 'server.mjs': SCRIPT, ...files });

test.each([
  [false, 'waiting-trust'],
  [true, 'waiting-approval'],
])(
  "with trust %s, a project's servers are %s: not started, not contacted and hiding nothing",
  async (trusted, state) => {
    const [local, remote] = [fixtureServer({}, { unavailability: 'fail' }), await httpServer()];
    const folder = scratchFolder({
      '.berth/mcp.json': file({ a: local.entry }),
      '.mcp.json': file({ b: local.entry }),
      '.vscode/mcp.json': JSON.stringify({ servers: { c: { url: remote.url } } }),
      '.cursor/mcp.json': file({ d: { url: remote.url } }),
    });
    const { mcp, call } = await openServers({ servers: { a: fixtureServer().entry }, folder, trusted });
    await mcp.fetchAnew();
    await expect(mcp.restart('b')).rejects.toThrow('waiting for');
    await expect(mcp.signIn('c', new AbortController().signal)).rejects.toThrow('waiting for');
    expect(mcp.entries.map((entry) => entry.state)).toEqual(['connected', state, state, state, state]);
    expect((await call('a.echo')).isError).toBe(false);
    expect([local.starts(), remote.requests, mcp.diagnostics()]).toEqual([[], [], []]);
  },
);

test("once approved it runs in its folder and replaces the user's, as the review said", async () => {
  const { mcp, approve, entry, call, folder } = await openServers({
    servers: { a: fixtureServer().entry },
    folder: project({ a: own() }),
  });
  expect(describeReview(entry('a').review)).toEqual([
    'Runs: node server.mjs {}',
    'Replaces your own server a in this workspace',
    'Access: full access',
  ]);
  await approve();
  await mcp.ready();
  expect(mcp.entries.map(({ state }) => state)).toEqual(['replaced', 'connected']);
  expect(JSON.parse((await call('a.env')).content).cwd).toBe(folder);
});

test('a review names the variables that a server receives, and holds no secret', async () => {
  const local = {
    ...own('--api-key', 'dummy-secret-1', 'postgres://me:dummy-secret-2@localhost/db'),
    env: { TOKEN: '${env:MY_TOKEN}', PASSWORD: 'dummy-secret-3', NODE_OPTIONS: '--no-warnings' },
    envFile: '.env',
  };
  const remote = {
    url: 'http://127.0.0.1:1/?key=dummy-secret-4',
    headers: { Authorization: 'Bearer ${MY_TOKEN}' },
  };
  const folder = project({ local, remote }, { '.env': 'FROM_FILE=dummy-secret-5' });
  const { mcp, approve, home } = await openServers({ folder, env: { MY_TOKEN: 'dummy-secret-6' } });
  const reviews = mcp.entries.map(({ review }) => review);
  expect(reviews.map((review) => describeReview({ ...review, access: undefined }))).toEqual([
    [
      'Runs: node server.mjs {} --api-key *** postgres://me:***@localhost/db',
      'Environment: TOKEN=${env:MY_TOKEN}, PASSWORD=***, NODE_OPTIONS=--no-warnings',
      'Reads variables from: .env',
      'Its envFile sets: FROM_FILE',
      'Receives your: MY_TOKEN',
    ],
    [
      'Connects to: http://127.0.0.1:1/?key=***',
      'Headers: Authorization=Bearer ${MY_TOKEN}',
      'Receives your: MY_TOKEN',
    ],
  ]);
  await approve();
  expect([...(await Promise.all(reviews.map(diffOfReview))), storedText(home)].join()).not.toContain(
    'dummy-secret',
  );
});

describe('an approval', () => {
  const a = { ...own('--config=${workspaceFolder}/conf/a.json', 'data.db'), envFile: '.env' };
  const files = { '.env': 'A=1', 'conf/a.json': '{}', 'data.db': 'rows' };

  test.each([
    ['its script', { 'server.mjs': `${SCRIPT}\n// edited` }, 'waiting-approval'],
    ['its envFile', { '.env': 'A=2' }, 'waiting-approval'],
    ['a file in an option', { 'conf/a.json': '[]' }, 'waiting-approval'],
    ['its entry', { '.mcp.json': file({ a: { ...a, env: { B: '1' } } }) }, 'waiting-approval'],
    ['another entry', { '.mcp.json': `// a comment\n${file({ b: own(), a })}` }, 'idle'],
    ['its database', { 'data.db': 'more rows' }, 'idle'],
    ['another file', { 'README.md': 'text' }, 'idle'],
  ])('after a change to %s leaves it %s', async (_, change, state) => {
    const { approve, refresh, entry, folder } = await openServers({ folder: project({ a }, files) });
    await approve();
    writeFiles(folder, change);
    await refresh();
    expect(entry('a').state).toBe(state);
  });

  test('survives a data file that the server makes, in the next window too', async () => {
    const { mcp, approve, call, home, folder } = await openServers({
      folder: project({ a: own('memory.json') }),
    });
    await approve();
    await mcp.ready();
    await call('a.write', { path: 'memory.json', content: '{}' });
    await mcp.close();
    expect((await openServers({ home, folder })).entry('a').state).toBe('idle');
  });

  test('is checked again when a call starts the server', async () => {
    const { mcp, approve, home, folder } = await openServers({ folder: project({ a: own() }) });
    await approve();
    await mcp.ready();
    const { call, entry } = await readyServers({ home, folder });
    writeFiles(folder, { 'server.mjs': `${SCRIPT}\n// edited` });
    expect(await call('a.echo')).toMatchObject({
      isError: true,
      content: expect.stringContaining('waits for your approval'),
    });
    await expect
      .poll(() => entry('a').lastError, { timeout: 15_000 })
      .toBe('server.mjs changed after you approved it');
  });
});

test("in a folder that is not trusted, the user's servers start elsewhere, and none runs its files", async () => {
  const servers = {
    plain: fixtureServer().entry,
    tied: { command: 'node', args: ['${workspaceFolder}/server.mjs'] },
  };
  const { call, entry, folder } = await readyServers({ servers, folder: project({}), trusted: false });
  expect(JSON.parse((await call('plain.env')).content).cwd).not.toContain(folder);
  expect(entry('tied').state).toBe('waiting-trust');
});

describe("VS Code's inputs", () => {
  const inputs = [{ type: 'promptString', id: 'key', description: 'Your key', password: true }];
  const entry = fixtureServer({}, { env: { GIVEN: '${input:key}' } }).entry;
  const homeWith = (servers) => scratchFolder({ 'mcp.json': file(servers, { inputs }) });

  test('are asked once, kept with the secrets, and asked again after signing out', async () => {
    const ui = answering(() => ({ text: 'dummy-typed-key' }));
    const { mcp, call, home } = await readyServers({ home: homeWith({ a: entry, b: entry }), ui });
    expect(JSON.parse((await call('b.env')).content).env.GIVEN).toBe('dummy-typed-key');
    expect(ui.asked).toMatchObject([{ kind: 'input', prompt: 'Your key', password: true }]);
    expect(storedText(home)).not.toContain('dummy-typed-key');
    await mcp.signOut('a');
    await call('a.echo');
    expect(ui.asked).toHaveLength(2);
  });

  test('are not asked at every prompt once put aside', async () => {
    const ui = answering(() => ({ cancelled: true }));
    const { mcp } = await readyServers({ home: homeWith({ a: entry }), ui });
    await mcp.ready();
    expect([ui.asked.length, mcp.entries[0].state]).toEqual([1, 'failed']);
  });

  test('fail their server when there is nobody to ask', async () => {
    const { mcp } = await readyServers({ home: homeWith({ a: entry }) });
    expect(mcp.entries[0].lastError).toContain('it needs the input "key"');
  });
});

describe('a server that the project must have', () => {
  const vital = () => project({ a: { ...own('${KEY}'), unavailability: 'fail' } });
  const env = { KEY: 'dummy' };

  test('is reported when it is invalid, and fails prompts only if it was once approved', async () => {
    const { mcp, home, folder } = await readyServers({ folder: vital() });
    expect(mcp.diagnostics()).toEqual([expect.stringContaining('KEY is not set')]);
    await (await readyServers({ home, folder, env })).approve();
    await expect(readyServers({ home, folder })).rejects.toThrow('KEY is not set');
  });

  test('fails prompts while a change to it waits for approval', async () => {
    const { mcp, folder, approve, refresh } = await readyServers({ folder: vital(), env });
    await approve();
    writeFiles(folder, { 'server.mjs': `${SCRIPT}// edited` });
    await refresh();
    await expect(mcp.ready()).rejects.toThrow('server.mjs changed after you approved it');
  });
});
