import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

// No handler of ours runs on SIGKILL, but the kernel still closes our pipes. This shell keeps the latest
// list of process groups that it was sent, and kills them when its stdin closes.
const REAPER_SCRIPT = `
while read -r line; do groups=$line; done
for group in $groups; do kill -9 "-$group" 2>/dev/null; done
`;

const groups = new Set<number>();
let reaper: Socket | undefined;

/** Has process group `id` killed when this process ends, however it ends. Returns the way to call that off. */
export function reapOnExit(id: number): () => void {
  groups.add(id);
  sendGroups();
  return () => {
    groups.delete(id);
    sendGroups();
  };
}

/** Has `folder` removed when this process ends, however it ends, or when the returned function is called. */
export function removeOnExit(folder: string): () => void {
  const pipe = startShell('read -r _; rm -rf -- "$1"', [folder]);
  return () => void pipe.end();
}

function sendGroups(): void {
  reaper ??= startShell(REAPER_SCRIPT, []);
  reaper.write(`${[...groups].join(' ')}\n`);
}

function startShell(script: string, args: string[]): Socket {
  const shell = spawn('/bin/sh', ['-c', script, 'berth-reaper', ...args], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const pipe = shell.stdin as Socket;
  const forget = (): void => {
    if (reaper === pipe) reaper = undefined;
  };
  shell.on('error', forget).on('exit', forget).unref();
  return pipe.on('error', forget).unref();
}
