import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, jsonLines } from '../support/cli.ts';
import { writeExtension } from '../support/extensions.ts';
import { writeFiles } from '../support/scratch.ts';
import { report } from './measure.ts';
import { installUnruly } from './stage.ts';

const MAX_RESIDENT_MIB = 400;
// The cap on the heap does not cover buffers, so the host also reports the most memory that it held.
const NODE_OPTIONS = `--max-old-space-size=128 --import=data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;

function expectWithinCap(what: string, stderr: string) {
  const peak = Math.round(Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024);
  expect(peak).toBeLessThan(MAX_RESIDENT_MIB);
  report(`${what}: at most ${peak} MiB resident`);
}

const endsOfCalls = (stdout: string) => jsonLines(stdout).filter(({ type }) => type === 'tool_end');

test('frames, kv and results past their limits are refused by name, and the run goes on', async () => {
  const { berth, home, useModel, userExtensions } = cli({}, { NODE_OPTIONS });
  const unruly = installUnruly(home);
  writeExtension(userExtensions, 'big', {
    tools: {
      frame: async (_, ext) => {
        const piece = Buffer.alloc(1 << 20, 'x');
        for (let mib = 0; mib < 600; mib++)
          await new Promise((resolve) => process.stdout.write(piece, resolve));
        process.stdout.write('\n');
        await ext.hang();
      },
      depth: (_, ext) => (process.stdout.write(`{"a":${'['.repeat(10_000_000)}\n`), ext.hang()),
      value: (_, ext) => ext.call('kv/set', { key: 'k', value: 'x'.repeat(10 << 20) }),
      total: async (_, ext) => {
        for (let key = 0; ; key++)
          await ext.call('kv/set', { key: String(key), value: 'x'.repeat(1_000_000) });
      },
      result: () => 'x\n'.repeat(2_000_000),
    },
  });
  const server = (kind: string) => () => {
    unruly.order({ role: 'server', stage: 'call', kind });
    return { tool: 'server.work', args: { call: kind } };
  };
  const tools = ['depth', 'value', 'total', 'result', 'frame'].map((name) => ({ tool: `big.${name}` }));
  await useModel([
    ...tools.slice(0, 4),
    server('answer too deep'),
    server('print an endless line'),
    server('well'),
    tools[4],
    { text: 'Done.' },
  ]);

  const { code, stdout, stderr } = await berth('run', 'Go.', '--allow-all', '--json');
  const limits = [
    '256 levels',
    '1 MiB',
    '8 MiB',
    'the limit is 50000',
    '256 levels',
    '32 MiB',
    'done well',
    '32 MiB',
  ];
  expect(endsOfCalls(stdout).map(({ content }) => content)).toEqual(
    limits.map((limit) => expect.stringContaining(limit)),
  );
  expect(code).toBe(0);
  expectWithinCap('frames, kv and results', stderr);
});

test('a manifest or config file of 1 GiB is refused unread', async () => {
  const { berth, home } = cli({}, { NODE_OPTIONS });
  const files = ['config.json', 'mcp.json', 'extensions/big/extension.toml'];
  for (const file of files) {
    writeFiles(home, { [file]: '' });
    truncateSync(join(home, file), 2 ** 30);
  }
  const { stdout, stderr } = await berth('status');
  for (const file of files)
    expect(stdout + stderr).toContain(`${file}:1: the file is over the limit of 4 MiB`);
  expectWithinCap('files', stderr);
});

test('of 40 subagents 8 run at once, and none can start another', async () => {
  const { berth, useModel } = cli({}, { NODE_OPTIONS });
  const tasks = Array.from({ length: 40 }, (_, place) => ({
    tool: 'task',
    args: { prompt: `Look at ${place}.` },
  }));
  const eighth = Promise.withResolvers<void>();
  let [running, most] = [0, 0];
  const child = async ({ tools }) => {
    most = Math.max(most, ++running);
    if (running === 8) eighth.resolve();
    await eighth.promise;
    running--;
    return { text: `Nested: ${tools.some((tool) => tool.function.name === 'task')}` };
  };
  await useModel([tasks, ...Array(40).fill(child), { text: 'Done.' }]);

  const { stdout, stderr } = await berth('run', 'Go.', '--allow-all', '--json');
  expect(endsOfCalls(stdout).map(({ content }) => content)).toEqual(
    Array(40).fill(expect.stringContaining('Nested: false')),
  );
  expect(most).toBe(8);
  expectWithinCap('subagents', stderr);
});
