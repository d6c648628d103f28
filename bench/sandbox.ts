// What a sandbox adds to starting a program, and to each message once it runs.
import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import type { Access } from '../src/core/sandbox/access.ts';
import { Sandbox } from '../src/core/sandbox/sandbox.ts';

const ROUNDS = 7;
const MESSAGES = 2000;
const KINDS: [string, Access][] = [
  ['full access', 'full'],
  ['sandboxed', { allowDomains: [] }],
  ['sandboxed, with a proxy', { allowDomains: ['localhost:1'] }],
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

async function measure(access: Access): Promise<{ start: number; message: number }> {
  const began = performance.now();
  const child = await sandbox.start(echo, access, {
    dataFolder: sandbox.dataFolder('echo', ''),
    alternative: '',
  });
  const exchange = (): Promise<unknown> => (child.stdin.write('\n'), once(child.stdout, 'data'));
  await exchange();
  const started = performance.now();
  for (let sent = 0; sent < MESSAGES; sent++) await exchange();
  const message = (performance.now() - started) / MESSAGES;
  child.stdin.end();
  await child.exited;
  return { start: started - began, message };
}

const runs = KINDS.map(() => [] as Awaited<ReturnType<typeof measure>>[]);
for (let round = 0; round < ROUNDS; round++)
  for (const [kind, [, access]] of KINDS.entries()) runs[kind]?.push(await measure(access));

const median = (kind: number, what: 'start' | 'message'): number =>
  runs[kind]?.map((run) => run[what]).sort((a, b) => a - b)[ROUNDS >> 1] ?? NaN;
for (const [kind, [name]] of KINDS.entries()) {
  const ratio = (what: 'start' | 'message'): string =>
    `${(median(kind, what) / median(0, what)).toFixed(1)}x`;
  console.log(
    `${name}: start ${median(kind, 'start').toFixed(0)} ms (${ratio('start')}), message ${ratio('message')}`,
  );
}
await Promise.all([folder, home].map((path) => rm(path, { recursive: true })));
