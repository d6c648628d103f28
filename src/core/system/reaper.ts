import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';

/** In the environment of a child, and so of its descendants, wherever they move. */
const MARK = 'BERTH_CHILD';
const HOST = randomUUID();

// No handler of ours runs on SIGKILL, but the kernel still closes our pipes. This shell keeps the latest
// list of children that it was sent, and kills their groups when its stdin closes.
// `sweep` finds those that left their group, by mark or by session, in Linux's /proc. It looks again after
// each kill, since one may have been starting another.
const REAPER_SCRIPT = String.raw`
sweep() {
  mark=$1; shift; IFS='|'; sessions="$*"; unset IFS
  for pass in 1 2 3 4 5; do
    found=$(grep -lsF "${MARK}=$mark" /proc/[0-9]*/environ
      [ -z "$sessions" ] || grep -lsE "\) [^Z] [0-9]+ [0-9]+ ($sessions) [^)]*$" /proc/[0-9]*/stat)
    [ -n "$found" ] || return
    for file in $found; do file=${'${file#/proc/}'}; kill -9 "${'${file%/*}'}"; done
  done
}
while read -r verb words; do
  if [ "$verb" = sweep ]; then sweep $words; else children=$words; fi
done
for child in $children; do kill -9 "-$child"; done
sweep "$1" $children
`;

/** How long descendants that leave a child's process group may last: as long as it, as Berth, or as they like. */
export type StrayLife = 'child' | 'berth' | 'own';

const children = new Set<number>();
let started = 0;
let reaper: Socket | undefined;

/** Sees to it that one child and its descendants end when this process does, however that ends. */
export class Leash {
  /** For the child's environment. */
  readonly variables: Record<string, string>;
  private readonly mark = `${HOST}/${++started}/`;
  // No parameter property: the scripts load this file in a Node that only strips types.
  private readonly strays: StrayLife;

  constructor(strays: StrayLife) {
    this.strays = strays;
    this.variables = strays === 'own' ? {} : { [MARK]: this.mark };
  }

  /** `pid` leads a session and a group. Returns what to call once it has exited. */
  attach(pid: number): () => void {
    children.add(pid);
    sendChildren();
    return () => {
      if (this.strays === 'child') send(`sweep ${this.mark} ${pid}`);
      children.delete(pid);
      sendChildren();
    };
  }
}

/** Has `folder` removed when this process ends, however it ends, or when the returned function is called. */
export function removeOnExit(folder: string): () => void {
  const pipe = startShell('read -r _; rm -rf -- "$1"', folder);
  return () => void pipe.end();
}

function sendChildren(): void {
  send(`hold ${[...children].join(' ')}`);
}

function send(line: string): void {
  reaper ??= startReaper();
  reaper.write(`${line}\n`);
}

function startReaper(): Socket {
  return startShell(REAPER_SCRIPT, `${HOST}/`, (wasKilled) => {
    reaper = undefined;
    if (wasKilled) sendChildren();
  });
}

/** A shell that outlives this process. Returns its stdin. */
function startShell(script: string, argument: string, ended?: (wasKilled: boolean) => void): Socket {
  const shell = spawn('/bin/sh', ['-c', script, 'berth-reaper', argument], {
    cwd: '/',
    // Where /usr/bin holds no programs, as on NixOS, they are on the user's PATH.
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}`, LC_ALL: 'C' },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.on('error', () => ended?.(false)).on('exit', (_code, signal) => ended?.(signal !== null));
  shell.unref();
  return (shell.stdin as Socket).on('error', () => undefined).unref();
}
