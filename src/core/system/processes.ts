import { text } from 'node:stream/consumers';
import { type Environment, startChild } from './child.ts';

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
}

/** Every process of the machine. Rejects where there is no `ps`. */
export async function listProcesses({ PATH }: Environment): Promise<ProcessRow[]> {
  const args = ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid='];
  const ps = await startChild({ command: 'ps', args, cwd: '/', env: { PATH } });
  const rows = (await text(ps.stdout)).matchAll(/(\d+) +(\d+) +(\d+)/g);
  return [...rows].map(([, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
  }));
}
