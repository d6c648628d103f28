import { chmod, lstat, mkdir, readFile, rmdir, symlink, unlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ignoreMissing } from '../system/errors.ts';
import { isInside, replaceFile } from '../system/files.ts';
import { saveBytes } from '../tools/builtin/save.ts';
import { realPath } from '../tools/real-path.ts';
import type { Blobs } from './blobs.ts';
import { ancestry } from './checkpoint.ts';
import type { FileState, FileStates } from './file-state.ts';

/** One file's part in a revert or a rewind. */
export interface Restoration {
  path: string;
  /** What the file was when this was planned. */
  from: FileState;
  to: FileState;
  base: string;
  /** Set when something of the user's would be discarded: changes on disk, or typing in an editor. */
  loses?: 'saved' | 'unsaved';
  /** How many of the file's revisions remain afterwards. */
  remaining: number;
}

/** Deletions come first, since a deleted file may be in the way of a folder, or the other way round. */
export function inSafeOrder(restorations: readonly Restoration[]): Restoration[] {
  return restorations.toSorted((a, b) => Number(a.to !== null) - Number(b.to !== null));
}

/** Throws, with the file as it was, if it has changed since the plan or cannot be put back. */
export async function restoreFile(
  { path, from, to, base }: Restoration,
  states: FileStates,
  blobs: Blobs,
): Promise<void> {
  const now = await states.at(path);
  if (isDeepStrictEqual(now, to)) return;
  if (!isDeepStrictEqual(now, from)) throw new Error('it changed in the meantime');
  if (to?.kind === 'uncopied') throw new Error('it was too large or unreadable, so no copy was kept');
  if ((await realPath(dirname(path))) !== dirname(path)) throw new Error('its folder is now a link');

  if (!to) {
    await unlink(path);
    const madeForIt = ancestry(dirname(path)).filter((folder) => !isInside(folder, base));
    for (const folder of madeForIt) await rmdir(folder).catch(() => undefined);
  } else if (to.kind === 'link') {
    await clear(path, now);
    await symlink(to.target, path);
  } else {
    const bytes = await blobs.read(to.hash);
    if (now?.kind === 'file') await saveBytes(path, await readFile(path), bytes);
    else {
      await clear(path, now);
      await replaceFile(path, bytes, to.mode);
    }
    if (now?.kind !== 'file' || now.mode !== to.mode) await chmod(path, to.mode);
  }
}

/** A folder gives way only if it is empty. */
async function clear(path: string, now: FileState): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await (now ? unlink(path) : rmdir(path).catch(ignoreMissing));
  if (await lstat(path).catch(ignoreMissing)) throw new Error('something else is in its place');
}
