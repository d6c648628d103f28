import { spawnSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { inCache, ROOT } from './paths.ts';

const EXTENSIONS = ['command-guard', 'secret-redactor', 'todo'];

/** Fills `folder` with the sample project, which has the example extensions as its own. Returns `folder`. */
export function createSampleWorkspace(folder: string): string {
  const copy = (example: string, to: string) =>
    cpSync(join(ROOT, 'examples', example), to, { recursive: true });
  copy('sample-workspace', folder);
  for (const name of EXTENSIONS) copy(name, join(folder, '.berth', 'extensions', name));

  // A repository of its own shows what the agent changed, and keeps its git commands off any outer one.
  const settings = ['user.name=Berth', 'user.email=sample@berth.invalid', 'commit.gpgsign=false'];
  const git = (...args: string[]) =>
    spawnSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], { cwd: folder }).status ===
    0;
  if (git('init') && git('add', '.')) git('commit', '--no-verify', '--message', 'Add the cart');
  return folder;
}

/** The copy that `npm start` and F5 open. It is made once, so that work done in it is kept. */
export function playground(): string {
  const folder = inCache('sample-workspace');
  return existsSync(folder) ? folder : createSampleWorkspace(folder);
}

if (import.meta.main) console.log(playground());
