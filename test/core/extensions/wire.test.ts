import { describe, expect, test } from 'vitest';
import { BASH, eventually, startHost } from './harness.ts';

const MIB = 1024 * 1024;

describe('events', () => {
  const listener = {
    registrations: { subscriptions: ['turn_start', 'turn_end'] },
    commands: { sync: () => '' },
  };

  test('reach only subscribers, numbered in order', async () => {
    const { host, run, written } = await startHost({
      a: { ...listener, manifest: { capabilities: { events: ['turn_end', 'agent_end'] } } },
    });
    for (const event of ['turn_start', 'turn_end', 'agent_end', 'turn_end'] as const)
      host.dispatchEvent(event, { n: 1 });
    await run('a', 'sync');
    expect(written.a!.received('event').map(({ params }) => params)).toMatchObject([
      { event: 'turn_end', seq: 0, payload: { n: 1 }, context: { tier: 'event' } },
      { event: 'turn_end', seq: 1 },
    ]);
  });

  test('are shed oldest first for one that does not read, and it is told how many; requests are not', async () => {
    const { host, run, status, written } = await startHost({ a: listener });
    const pid = status('a').pid!;
    process.kill(pid, 'SIGSTOP');
    for (let n = 0; n < 3000; n++) host.dispatchEvent('turn_end', { padding: 'x'.repeat(1000) });
    const answered = run('a', 'sync');
    process.kill(pid, 'SIGCONT');
    await answered;

    const events = () => written.a!.received('event').map(({ params }) => params);
    await eventually(() => expect(events().at(-1).seq).toBe(2999));
    const marker = events().findIndex(({ event }) => event === 'events_lost');
    expect(events()[marker]).toMatchObject({ payload: { lost: 3000 - 1024 - marker } });
    expect(events().slice(marker + 1)).toHaveLength(1024);
    expect(events()[marker + 1].seq).toBe(3000 - 1024);
  });

  test('count one that is too large to send as lost', async () => {
    const { host, run, written } = await startHost({ a: listener });
    host.dispatchEvent('turn_end', { text: 'x'.repeat(32 * MIB) });
    await run('a', 'sync');
    expect(written.a!.received('event')).toMatchObject([
      { params: { event: 'events_lost', payload: { lost: 1 } } },
    ]);
  });
});

test('log lines, stderr and stray output are logged, and the conversation goes on', async () => {
  const chat = (_: any, ext: any) => {
    console.log('debugging\n{"almost":1}');
    console.error('from stderr');
    ext.notify('log', { level: 'debug', message: 'ready', fields: { n: 1 } });
    ext.notify('log', { level: 'loud', message: 'bad' });
    ext.send({ id: 999, result: {} });
    return 'done';
  };
  const { run, logs } = await startHost({ a: { commands: { chat } } });
  expect(await run('a', 'chat')).toBe('done');
  await eventually(() =>
    expect(logs.toSorted()).toEqual([
      'debug a: ready {"n":1}',
      'info a: from stderr',
      expect.stringContaining('warn a: Ignored a notification: log: level'),
      'warn a: Not a protocol message: debugging',
      'warn a: Not a protocol message: {"almost":1}',
    ]),
  );
});

describe('past a limit', () => {
  const tools = {
    large: ({ bytes }: any) => 'x'.repeat(bytes),
    deep: () => ({ content: '', details: JSON.parse('['.repeat(300) + ']'.repeat(300)) }),
  };

  test('a reply fails its call at once, and the next call works', async () => {
    const { callTool } = await startHost({ a: { tools } });
    expect((await callTool('a.large', { bytes: 32 * MIB })).content).toContain('over the limit of 32 MiB');
    expect((await callTool('a.deep')).content).toContain('256 levels');
    expect((await callTool('a.large', { bytes: 31 * MIB })).content.length).toBe(31 * MIB);
  });

  test('a call that a guard cannot be shown is blocked', async () => {
    const { host } = await startHost({ a: { hooks: { tool_call: () => undefined } } });
    const folded = await host.runToolCallHook(BASH, { command: 'x'.repeat(32 * MIB) });
    expect(folded).toHaveProperty('reason', expect.stringContaining('32 MiB'));
  });

  test('an extension that leaves its input unread is killed', async () => {
    const { callTool, status } = await startHost({ a: { tools } });
    process.kill(status('a').pid!, 'SIGSTOP');
    const args = { padding: 'x'.repeat(28 * MIB) };
    const [result] = await Promise.all(Array.from({ length: 5 }, () => callTool('a.large', args)));
    expect(result!.content).toContain('stopped reading');
  });
});
