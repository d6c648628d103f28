import { text } from 'node:stream/consumers';
import which from 'which';
import { describeExit, startChild } from '../system/child.ts';
import { oneLine } from '../system/text.ts';

const PACKAGES = {
  bwrap: 'bubblewrap',
  socat: 'socat',
  bash: 'bash',
  flock: 'util-linux',
  setsid: 'util-linux',
};
const TRIAL = '--unshare-user --unshare-pid --unshare-net --ro-bind / / --proc /proc /bin/sh -c :'.split(' ');

/** Why this machine has no sandbox to give, if it has none. */
export async function findObstacle(path: string): Promise<string | undefined> {
  if (process.platform === 'darwin') return undefined;
  if (process.platform !== 'linux') return 'Berth has a sandbox only for Linux and macOS';
  if (!['x64', 'arm64'].includes(process.arch)) return 'Berth has a sandbox only for x64 and arm64';

  const missing = new Set<string>();
  for (const [program, from] of Object.entries(PACKAGES))
    if (!path || !(await which(program, { path, nothrow: true }))) missing.add(from);
  if (missing.size > 0) return `${[...missing].join(' and ')} must be installed`;

  const trial = await startChild({ command: 'bwrap', args: TRIAL, cwd: '/', env: { PATH: path } });
  const [errors, exit] = await Promise.all([text(trial.stderr), trial.exited]);
  if (exit.code === 0) return undefined;
  return `this system does not let bubblewrap make one (${oneLine(errors) || describeExit(exit)})`;
}
