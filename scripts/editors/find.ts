// Finds, or else installs, the programs that `npm start` and the editor tests need.
import { existsSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import lockfile from 'proper-lockfile';
import which from 'which';
import { inCache } from '../paths.ts';
import { firstOnPath, install, installWithApt } from '../programs.ts';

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
    if (!firstOnPath(CHROMIUMS)) await installWithApt(['chromium']);
  });
  const found = firstOnPath(CHROMIUMS);
  if (found) return found;
  throw new Error('No browser was found. Install Chromium or Chrome, or name one in BERTH_TEST_CHROMIUM.');
}

/** Waits, however long it takes, for another process that is installing the same thing. */
async function oneAtATime(path: string, job: () => Promise<void>): Promise<void> {
  const retries = { forever: true, minTimeout: 500, maxTimeout: 500 };
  const release = await lockfile.lock(path, { realpath: false, stale: 30_000, retries });
  await job().finally(release);
}
