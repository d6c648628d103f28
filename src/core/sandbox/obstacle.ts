import { delimiter, dirname, isAbsolute } from 'node:path';
import { text } from 'node:stream/consumers';
import which from 'which';
import { describeExit, startChild } from '../system/child.ts';
import { resolved } from '../system/files.ts';
import { oneLine } from '../system/text.ts';
import { isUnder } from './policy.ts';
import type { SandboxOptions } from './sandbox.ts';

const PACKAGES = {
  bwrap: 'bubblewrap',
  socat: 'socat',
  bash: 'bash',
  flock: 'util-linux',
  setsid: 'util-linux',
};
const TRIAL = '--unshare-user --unshare-pid --unshare-net --ro-bind / / --proc /proc /bin/sh -c :'.split(' ');

/**
 * Where the tools that build a sandbox are looked for: nowhere that a sandboxed program can write, nor
 * wherever it may have pointed a link, such as an activated `.venv/bin`.
 */
export async function trustedPath({ env, workspace }: SandboxOptions): Promise<string[]> {
  const passesWorkspace = async (path: string): Promise<boolean> =>
    isUnder(workspace.folders, await resolved(path)) ||
    (dirname(path) !== path && passesWorkspace(dirname(path)));
  const entries = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const trusted = entries.map(async (entry) => ((await passesWorkspace(entry)) ? [] : resolved(entry)));
  return (await Promise.all(trusted)).flat();
}

/** Why this machine has no sandbox to give, if it has none. */
export async function findObstacle(folders: string[]): Promise<string | undefined> {
  if (process.platform === 'darwin') return undefined;
  if (process.platform !== 'linux') return 'Berth has a sandbox only for Linux and macOS';
  if (!['x64', 'arm64'].includes(process.arch)) return 'Berth has a sandbox only for x64 and arm64';

  const path = folders.join(delimiter);
  const missing = new Set<string>();
  for (const [program, from] of Object.entries(PACKAGES))
    if (!path || !(await which(program, { path, nothrow: true }))) missing.add(from);
  if (missing.size > 0) return `${[...missing].join(' and ')} must be installed`;

  const trial = await startChild({ command: 'bwrap', args: TRIAL, cwd: '/', env: { PATH: path } });
  const [errors, exit] = await Promise.all([text(trial.stderr), trial.exited]);
  if (exit.code === 0) return undefined;
  return `this system does not let bubblewrap make one (${oneLine(errors) || describeExit(exit)})`;
}
