// Brings node_modules in line with package-lock.json. Plain JavaScript, since this is what installs the
// Node 22 that runs the other scripts.
import { execSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';

const packagesIn = (lockfile) => JSON.parse(readFileSync(lockfile, 'utf8')).packages;
const locked = packagesIn('package-lock.json');

function matchesLockfile() {
  // npm's own record of what it last installed. Optional packages for other platforms are not in it.
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return (
    Object.entries(installed).every(([path, { version }]) => locked[path]?.version === version) &&
    Object.entries(locked).every(([path, { optional }]) => path === '' || optional || path in installed)
  );
}

function hasNode() {
  const { stdout } = spawnSync(resolve('node_modules/node/bin/node'), ['--version'], { encoding: 'utf8' });
  return stdout?.trim() === `v${locked['node_modules/node'].version}`;
}

function npm(args) {
  console.error(`npm ${args}`);
  // A global install and `npm pack --dry-run` hand their options down.
  execSync(`npm ${args} --global=false --dry-run=false`, { stdio: 'inherit' });
}

// npm prepares a git URL by installing its temporary clone. Done globally, that leaves a link to a deleted folder.
const {
  _PACOTE_NO_PREPARE_: fromGit,
  npm_config_global: isGlobal,
  npm_config_install_links: copies,
} = process.env;
if (fromGit && isGlobal === 'true' && copies !== 'true') {
  console.error(
    'Add --install-links to install Berth globally from a git URL. Without it npm leaves a broken link.',
  );
  process.exit(1);
}

if (!matchesLockfile()) npm('ci --include=dev --no-audit --no-fund');
// The `node` package fetches its binary in an install script, which `--ignore-scripts` skips in silence.
if (!hasNode()) npm('rebuild node --ignore-scripts=false');
if (!hasNode()) {
  console.error('The "node" package did not install its binary. Run "npm ci" and allow its install script.');
  process.exit(1);
}
