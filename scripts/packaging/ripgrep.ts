import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import spawn from 'cross-spawn';
import * as z from 'zod';
import { ripgrepModule } from '../../src/core/system/bundled.ts';
import { inCache, ROOT } from '../paths.ts';
import { type Platform, runsOn } from './targets.ts';

const lockfile = z.object({
  packages: z.record(
    z.string(),
    z.object({ version: z.string().optional(), integrity: z.string().optional() }),
  ),
});

/** The ripgrep of a platform: this machine's from node_modules, and any other's from the registry. */
export function ripgrepFor(platform: Platform): string {
  const { name, file } = ripgrepModule(platform.os, platform.cpu);
  const project = existsSync(join(ROOT, 'node_modules', name)) ? ROOT : fetchPackage(name);
  const program = join(project, 'node_modules', name, file);
  if (!runsOn(readFileSync(program), platform)) throw new Error(`${program} is for another platform.`);
  return program;
}

function fetchPackage(name: string): string {
  const locked = lockedIn(ROOT, name);
  if (!locked?.integrity) throw new Error(`${name} is not in package-lock.json.`);
  const project = inCache('ripgrep', `${name}@${locked.version}`);
  if (existsSync(join(project, 'package-lock.json'))) return project;

  // Without --force npm refuses a package for another platform.
  const options = ['--force', '--ignore-scripts', '--package-lock', '--no-audit', '--loglevel=error'];
  const { status } = spawn.sync(
    'npm',
    ['install', '--prefix', project, ...options, `${name}@${locked.version}`],
    {
      stdio: ['ignore', 'ignore', 'inherit'],
    },
  );
  if (status === 0 && lockedIn(project, name)?.integrity === locked.integrity) return project;
  rmSync(project, { recursive: true, force: true });
  throw new Error(`npm did not install the ${name} that package-lock.json names.`);
}

function lockedIn(project: string, name: string) {
  const text = readFileSync(join(project, 'package-lock.json'), 'utf8');
  return lockfile.parse(JSON.parse(text)).packages[`node_modules/${name}`];
}
