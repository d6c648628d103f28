// What a sandbox adds to starting a program, and to each message once it runs.
import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import type { Access } from '../src/core/sandbox/access.ts';
import { Sandbox } from '../src/core/sandbox/sandbox.ts';
import type { Child } from '../src/core/system/child.ts';

const ROUNDS = 7;
const MESSAGES = 2000;
const OFFLINE = { allowDomains: [] };
const KINDS: { name: string; access: Access; programs?: number; isSecond?: boolean }[] = [
  { name: 'full access', access: 'full' },
  { name: 'the first sandbox', access: OFFLINE },
  { name: 'the first with a proxy', access: { allowDomains: ['localhost:1'] } },
  { name: 'a further sandbox', access: OFFLINE, isSecond: true },
  { name: '20 at once, full access', access: 'full', programs: 20 },
  { name: '20 at once, sandboxed', access: OFFLINE, programs: 20 },
];

const scratch = async (): Promise<string> => realpath(await mkdtemp(join(tmpdir(), 'berth-bench-')));
const [folder, home] = [await scratch(), await scratch()];
const env = { PATH: process.env.PATH };
const sandbox = new Sandbox({ home, workspace: { cwd: folder, folders: [folder] }, env, ripgrep: rgPath });
const echo = {
  command: process.execPath,
  args: ['-e', 'process.stdin.pipe(process.stdout)'],
  cwd: folder,
  env,
};

async function start(access: Access): Promise<Child> {
  const child = await sandbox.start(echo, access, {
    dataFolder: sandbox.dataFolder('echo', ''),
    alternative: '',
  });
  await exchange(child);
  return child;
}

function exchange({ stdin, stdout }: Child): Promise<unknown> {
  stdin.write('\n');
  return once(stdout, 'data');
}

async function measure({
  access,
  programs = 1,
  isSecond,
}: (typeof KINDS)[number]): Promise<{ start: number; message: number }> {
  const earlier = isSecond ? [await start(access)] : [];
  const began = performance.now();
  const children = await Promise.all(Array.from({ length: programs }, () => start(access)));
  const started = performance.now();
  for (const child of children) for (let sent = 0; sent < MESSAGES / programs; sent++) await exchange(child);
  const message = (performance.now() - started) / MESSAGES;
  await Promise.all([...earlier, ...children].map(({ stdin, exited }) => (stdin.end(), exited)));
  return { start: started - began, message };
}

const runs = KINDS.map(() => [] as Awaited<ReturnType<typeof measure>>[]);
for (let round = 0; round < ROUNDS; round++)
  for (const [index, kind] of KINDS.entries()) runs[index]?.push(await measure(kind));

const median = (kind: number, what: 'start' | 'message'): number =>
  runs[kind]?.map((run) => run[what]).sort((a, b) => a - b)[ROUNDS >> 1] ?? NaN;
for (const [kind, { name }] of KINDS.entries()) {
  const ratio = (what: 'start' | 'message'): string =>
    `${(median(kind, what) / median(0, what)).toFixed(1)}x`;
  console.log(
    `${name}: start ${median(kind, 'start').toFixed(0)} ms (${ratio('start')}), message ${ratio('message')}`,
  );
}
await Promise.all([folder, home].map((path) => rm(path, { recursive: true })));
