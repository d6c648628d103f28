// Finds, or else installs, the programs that `npm start` and the editor tests need.
import { once } from 'node:events';
import { existsSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import spawn from 'cross-spawn';
import lockfile from 'proper-lockfile';
import which from 'which';
import { inCache } from '../paths.ts';

const CODE_SERVER_VERSION = '4.114.0';

const CHROMIUMS = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
];

export interface Program {
  command: string;
  args: string[];
}

export async function findCodeServer(): Promise<Program> {
  const launcher = realpathSync(firstOnPath(['code-server']) ?? (await installCodeServer()));
  // conda-forge's launcher splits arguments on spaces, so its Node is run directly.
  const prefix = dirname(dirname(launcher));
  const [node, entry] = [join(prefix, 'bin/node'), join(prefix, 'share/code-server/out/node/entry.js')];
  return [node, entry].every(existsSync) ? { command: node, args: [entry] } : { command: launcher, args: [] };
}

async function installCodeServer(): Promise<string> {
  const prefix = inCache(`code-server-${CODE_SERVER_VERSION}`);
  const complete = join(prefix, '.complete');
  await oneAtATime(prefix, async () => {
    if (existsSync(complete)) return;
    const conda = firstOnPath(['micromamba', 'mamba', 'conda']);
    if (!conda) {
      throw new Error('No editor was found. Install code-server, or micromamba or conda to fetch it with.');
    }
    rmSync(prefix, { recursive: true, force: true });
    const source = ['--override-channels', '--channel', 'conda-forge', `code-server=${CODE_SERVER_VERSION}`];
    await install('code-server', conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...source]);
    writeFileSync(complete, '');
  });
  return join(prefix, 'bin/code-server');
}

export async function findChromium(): Promise<string> {
  const chosen = process.env.BERTH_TEST_CHROMIUM;
  if (chosen) return which(chosen);

  await oneAtATime(inCache('chromium'), async () => {
    if (firstOnPath(CHROMIUMS) || process.getuid?.() !== 0 || !firstOnPath(['apt-get'])) return;
    const apt = ['--yes', '-qq', '-o', 'DPkg::Lock::Timeout=300'];
    await install('Chromium', 'apt-get', [...apt, 'update']);
    await install('Chromium', 'apt-get', [...apt, 'install', '--no-install-recommends', 'chromium']);
  });
  const found = firstOnPath(CHROMIUMS);
  if (found) return found;
  throw new Error('No browser was found. Install Chromium or Chrome, or name one in BERTH_TEST_CHROMIUM.');
}

export function firstOnPath(names: string[]): string | undefined {
  return names.map((name) => which.sync(name, { nothrow: true })).find((path) => path !== null);
}

async function install(what: string, command: string, args: string[]): Promise<void> {
  console.error(`Installing ${what}: ${command} ${args.join(' ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const [code] = await once(spawn(command, args, { env, stdio: ['ignore', 2, 2] }), 'exit');
  if (code !== 0) throw new Error(`${command} failed. Install ${what} yourself and put it on PATH.`);
}

/** Waits, however long it takes, for another process that is installing the same thing. */
async function oneAtATime(path: string, job: () => Promise<void>): Promise<void> {
  const retries = { forever: true, minTimeout: 500, maxTimeout: 500 };
  const release = await lockfile.lock(path, { realpath: false, stale: 30_000, retries });
  await job().finally(release);
}
