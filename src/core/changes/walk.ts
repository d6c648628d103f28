import { readdirSync } from 'node:fs';
import { lstat, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isCheckout } from '../sandbox/placeholder.ts';
import { attempt } from '../system/errors.ts';
import { isInside, resolved } from '../system/files.ts';
import { entering, type IgnoreFile, isIgnored, parseIgnoreFile } from './ignore-rules.ts';
import { CHECKPOINT_LIMITS, Uncovered } from './limits.ts';
import { pacer } from './pace.ts';

/** Left out even where no `.gitignore` says so. */
const ALWAYS_IGNORED = new Set(['.git', '.hg', '.svn', '.jj', 'node_modules', '.venv', '__pycache__']);

export interface Tree {
  files: Set<string>;
  folders: Set<string>;
  /** The files and folders that are there, but were not looked into. */
  skipped: Set<string>;
}

/** Lists the workspace without following links. Throws `Uncovered`. */
export async function walk(roots: readonly string[], berthHome: string, signal?: AbortSignal): Promise<Tree> {
  const [userHome = '', ownFolder] = await Promise.all([homedir(), berthHome].map(resolved));
  if (roots.length === 0) throw new Uncovered('no folder is open');
  if (roots.some((root) => isInside(root, userHome)))
    throw new Uncovered('the workspace holds your whole home folder');

  const tree: Tree = { files: new Set(), folders: new Set(), skipped: new Set() };
  const pace = pacer(signal);
  const visit = async (folder: string, inherited: IgnoreFile[]): Promise<void> => {
    const entries = attempt(() => readdirSync(folder, { withFileTypes: true }));
    if (!entries) return void tree.skipped.add(folder);
    tree.folders.add(folder);
    const hasRules = entries.some(({ name }) => name === '.git' || name === '.gitignore');
    const rules = hasRules ? await rulesIn(folder, inherited) : inherited;
    for (const entry of entries) {
      await pace();
      const path = join(folder, entry.name);
      if (ALWAYS_IGNORED.has(entry.name) || path === ownFolder || isIgnored(rules, path, entry.isDirectory()))
        tree.skipped.add(path);
      else if (entry.isDirectory()) await visit(path, entering(rules, path));
      else tree.files.add(path);
      if (tree.files.size + tree.folders.size > CHECKPOINT_LIMITS.entries) {
        const limit = CHECKPOINT_LIMITS.entries.toLocaleString('en');
        throw new Uncovered(
          `the workspace has over ${limit} files and folders that no .gitignore leaves out`,
        );
      }
    }
  };
  for (const root of roots) await visit(root, await rulesAbove(root));
  return tree;
}

/** A repository within another one has only its own rules. */
async function rulesIn(folder: string, inherited: IgnoreFile[]): Promise<IgnoreFile[]> {
  const read = async (...route: string[]): Promise<IgnoreFile[]> => {
    const file = join(folder, ...route);
    const stats = await lstat(file).catch(() => undefined);
    return stats?.isFile() ? [parseIgnoreFile(folder, await readFile(file, 'utf8'))] : [];
  };
  const outer = isCheckout(folder) ? await read('.git', 'info', 'exclude') : inherited;
  return [...outer, ...(await read('.gitignore'))];
}

/** The rules of a repository that `root` is a part of. One that ignores `root` itself has no say. */
async function rulesAbove(root: string): Promise<IgnoreFile[]> {
  const way = [root];
  for (let folder = root; !isCheckout(folder); way.unshift(folder)) {
    if (dirname(folder) === folder) return [];
    folder = dirname(folder);
  }
  let rules: IgnoreFile[] = [];
  for (const folder of way.slice(1)) {
    rules = await rulesIn(dirname(folder), rules);
    if (isIgnored(rules, folder, true)) return [];
    rules = entering(rules, folder);
  }
  return rules;
}
