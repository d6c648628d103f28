import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { answering, LOOPBACK_ONLY, readyServers, referenceProgram } from '../../support/mcp.ts';
import { scratchFolder } from '../../support/scratch.ts';

const EVERYTHING = referenceProgram('server-everything');

async function listening(transport, port = 0) {
  const env = { ...process.env, PORT: String(port) };
  const child = fork(EVERYTHING, [transport], {
    execArgv: ['--import', LOOPBACK_ONLY],
    env,
    stdio: 'ignore',
  });
  const exited = once(child, 'exit');
  const stop = () => child.kill('SIGKILL') && exited;
  onTestFinished(stop);
  const [bound] = await once(child, 'message');
  return { port: bound, url: `http://127.0.0.1:${bound}/${transport === 'sse' ? 'sse' : 'mcp'}`, stop };
}

const ENTRIES = {
  stdio: async () => ({ command: 'node', args: [EVERYTHING, 'stdio'] }),
  'streamable HTTP': async () => ({ type: 'http', url: (await listening('streamableHttp')).url }),
  'legacy SSE': async () => ({ type: 'sse', url: (await listening('sse')).url }),
};

describe.each(Object.entries(ENTRIES))('server-everything on %s', (_, entryOf) => {
  test('gives its tools, results, progress, roots, questions and prompts', async () => {
    const ui = answering(({ kind, prompt, options, default: preset }) => {
      if (kind === 'confirm') return { confirmed: true };
      if (kind === 'select') return { value: options.includes('(done)') ? '(done)' : options[0] };
      return { text: prompt.includes('full, legal name') ? 'Test User' : (preset ?? '') };
    });
    const { mcp, call, entry, folder } = await readyServers({ servers: { all: await entryOf() }, ui });
    expect(entry('all')).toMatchObject({ state: 'connected', lastError: undefined });
    expect(mcp.tools([]).find(({ name }) => name === 'all.echo')).toMatchObject({
      readOnly: true,
      source: { kind: 'mcp', name: 'all' },
      parameters: { required: ['message'] },
    });

    expect(await call('all.echo', { message: 'héllo 世界' })).toEqual({
      content: 'Echo: héllo 世界',
      isError: false,
    });
    expect(await call('all.get-sum', { a: 'one' })).toMatchObject({ isError: true });
    expect(await call('all.get-tiny-image')).toMatchObject({
      content: expect.stringMatching(/\[image: image\/png, \d+ bytes\]/),
      images: [{ mimeType: 'image/png', data: expect.stringMatching(/^iVBOR/) }],
    });
    const weather = await call('all.get-structured-content', { location: 'Chicago' });
    expect(JSON.parse(weather.content)).toEqual(weather.details);
    expect((await call('all.get-resource-links', { count: 1 })).content).toContain('[link: demo://');
    expect((await call('all.get-resource-reference')).content).toMatch(/\[resource: demo:.*\]\nResource 1/);
    expect((await call('all.get-roots-list')).content).toContain(encodeURI(folder));

    const updates = [];
    await call(
      'all.trigger-long-running-operation',
      { duration: 0.6, steps: 2 },
      { progress: (update) => updates.push(update) },
    );
    expect(updates[0]).toMatchObject({ progress: 0.5 });

    expect((await call('all.trigger-elicitation-request')).content).toContain('Name: Test User');
    expect(ui.asked[0]).toMatchObject({ source: 'mcp:all', kind: 'confirm' });

    expect(mcp.prompts()).toContainEqual(expect.objectContaining({ server: 'all', name: 'args-prompt' }));
    expect(await mcp.getPrompt('all', 'args-prompt', { city: 'Oslo' })).toBe("What's weather in Oslo?");
    await expect(mcp.getPrompt('all', 'args-prompt', {})).rejects.toThrow('needs the argument "city"');
  });
});

test.each(['streamableHttp', 'sse'])(
  'with no type, a %s server is found, missed when it ends, and found again',
  async (transport) => {
    const first = await listening(transport);
    const { call, entry } = await readyServers({ servers: { all: { url: first.url } } });
    expect((await call('all.echo', { message: 'one' })).content).toBe('Echo: one');

    await first.stop();
    await expect.poll(() => entry('all').state, { timeout: 15_000 }).toBe('failed');
    await listening(transport, first.port);
    expect((await call('all.echo', { message: 'two' })).content).toBe('Echo: two');
    expect(entry('all').state).toBe('connected');
  },
);

test('server-filesystem reads and writes in the workspace, and follows its roots', async () => {
  const folder = scratchFolder({ 'a.txt': 'first' });
  const files = { command: 'node', args: [referenceProgram('server-filesystem'), '${workspaceFolder}'] };
  const { mcp, call, workspace, refresh } = await readyServers({ servers: { files }, folder });

  expect((await call('files.read_text_file', { path: join(folder, 'a.txt') })).content).toBe('first');
  await call('files.write_file', { path: join(folder, 'b.txt'), content: 'second' });
  expect(readFileSync(join(folder, 'b.txt'), 'utf8')).toBe('second');
  const readOnly = Object.fromEntries(mcp.tools([]).map((tool) => [tool.name, tool.readOnly]));
  expect(readOnly).toMatchObject({ 'files.read_text_file': true, 'files.write_file': false });

  const added = scratchFolder();
  workspace.folders.push(added);
  await refresh();
  await expect
    .poll(async () => (await call('files.list_allowed_directories')).content, { timeout: 15_000 })
    .toContain(added);
});
