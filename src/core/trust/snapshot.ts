import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { createReadStream, type Stats } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { isInside } from '../system/files.ts';
import { sha256 } from '../system/hash.ts';
import { hasSecretName } from '../tools/permissions/sensitive-paths.ts';

export interface FileState {
  hash: string;
  executable: boolean;
  /** Kept for small text files that hold no secrets, so that a change can be shown. */
  text?: string;
}

/** What an approval covers, by path relative to the thing approved. */
export type Snapshot = ReadonlyMap<string, FileState>;

const MAX_FILES = 50_000;
const MAX_TEXT_BYTES = 128 * 1024;
const MAX_FILES_WITH_TEXT = 100;
const NEVER_LOADED = new Set(['.git', '.DS_Store']);

export function snapshotOfText(name: string, text: string): Snapshot {
  return new Map([[name, { hash: sha256(text), executable: false, text }]]);
}

/** The files under `dir`, and those in `workspace` that `words` name, such as a command's arguments. */
export async function snapshotOfProgram(
  dir: string,
  words: readonly string[],
  workspace: string,
): Promise<Snapshot> {
  const root = await realpath(dir);
  const files = new Map<string, FileState>();
  const walked = new Set([root]);
  // Breadth first, so that the files whose text is kept are the program's own, not its dependencies.
  const pending = [
    ...(await entriesOf(root)),
    ...namedPaths(words, root)
      .filter((path) => isInside(workspace, path))
      .map((path) => ({ path, named: true })),
  ];

  for (const { path, named } of pending) {
    const target = await realpath(path).catch(() => undefined);
    if (target === undefined) continue;
    const name = relative(root, path).replaceAll(sep, '/');
    const stats = await stat(target);
    if (stats.isFile() && (isInside(root, target) || isInside(workspace, target))) {
      const keepText = files.size < MAX_FILES_WITH_TEXT && ![path, target].some(hasSecretName);
      files.set(name, await stateOf(target, stats, keepText));
    } else if (stats.isDirectory() && named) {
      continue;
    } else if (
      stats.isDirectory() &&
      !walked.has(target) &&
      (target === path || isInside(workspace, target))
    ) {
      walked.add(target);
      for (const entry of await entriesOf(path)) pending.push(entry);
    } else if (target !== path) {
      // A link out of the workspace, or to a folder already walked: where it leads is all that is ours.
      files.set(name, { hash: sha256(`link to ${target}`), executable: true });
    }
    if (pending.length > MAX_FILES) throw new Error(`its folder is over the limit of ${MAX_FILES} files`);
  }
  return files;
}

async function entriesOf(folder: string): Promise<{ path: string; named: boolean }[]> {
  const names = (await readdir(folder)).filter((name) => !NEVER_LOADED.has(name)).sort();
  return names.map((name) => ({ path: join(folder, name), named: false }));
}

/** Each word whole, and in parts, to find the file in `--config=a.js` or in `sh -c "node a.js"`. */
function namedPaths(words: readonly string[], cwd: string): string[] {
  const parts = words.flatMap((word) => [
    word,
    word.slice(word.indexOf('=') + 1),
    ...word.split(/["']/),
    ...word.split(/[\s="';&|]+/),
  ]);
  return [...new Set(parts)].filter(Boolean).map((part) => resolve(cwd, part));
}

const known = new Map<string, { stamp: string; state: FileState }>();

/** Reads a file only if it changed: a program can set a file's mtime, but not its ctime. */
async function stateOf(path: string, stats: Stats, keepText: boolean): Promise<FileState> {
  const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs} ${keepText}`;
  const cached = known.get(path);
  if (cached?.stamp === stamp) return cached.state;

  const state = { executable: (stats.mode & 0o111) !== 0, ...(await contentOf(path, stats, keepText)) };
  // A second write within the clock's resolution would leave the same stamp.
  if (Date.now() - stats.ctimeMs > 2000) known.set(path, { stamp, state });
  return state;
}

async function contentOf(
  path: string,
  stats: Stats,
  keepText: boolean,
): Promise<Omit<FileState, 'executable'>> {
  if (stats.size <= MAX_TEXT_BYTES) {
    const bytes = await readFile(path);
    return { hash: sha256(bytes), text: keepText && isUtf8(bytes) ? bytes.toString() : undefined };
  }
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return { hash: hash.digest('hex') };
}
