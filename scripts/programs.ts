// Finds and installs programs that don't come from npm.
import { once } from 'node:events';
import spawn from 'cross-spawn';
import which from 'which';

export function firstOnPath(names: string[]): string | undefined {
  return names.map((name) => which.sync(name, { nothrow: true })).find((path) => path !== null);
}

export async function install(what: string, command: string, args: string[]): Promise<void> {
  console.error(`Installing ${what}: ${command} ${args.join(' ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const [code] = await once(spawn(command, args, { env, stdio: ['ignore', 2, 2] }), 'exit');
  if (code !== 0) throw new Error(`${command} failed. Install ${what} yourself and put it on PATH.`);
}

/** Does nothing unless this is root on a system with apt. */
export async function installWithApt(packages: string[]): Promise<void> {
  if (process.getuid?.() !== 0 || !firstOnPath(['apt-get'])) return;
  const what = packages.join(', ');
  const options = ['--yes', '-qq', '-o', 'DPkg::Lock::Timeout=300'];
  await install(what, 'apt-get', [...options, 'update']);
  await install(what, 'apt-get', [...options, 'install', '--no-install-recommends', ...packages]);
}
