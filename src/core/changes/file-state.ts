import { readFileSync, type Stats } from 'node:fs';
import { lstat, readlink, realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import * as z from 'zod';
import { attempt, ignoreMissing } from '../system/errors.ts';
import type { Blobs } from './blobs.ts';
import { CHECKPOINT_LIMITS } from './limits.ts';

export const fileStateSchema = z
  .discriminatedUnion('kind', [
    z.object({ kind: z.literal('file'), hash: z.hash('sha256'), mode: z.int() }),
    z.object({ kind: z.literal('link'), target: z.string() }),
    /** Too large or unreadable: a change to it is noticed, but cannot be undone. */
    z.object({ kind: z.literal('uncopied'), stamp: z.string() }),
  ])
  .nullable();

/** What is at a path: `null` if neither a file nor a link. */
export type FileState = z.infer<typeof fileStateSchema>;

/** Within this long of a change, another one may leave the file's times as they are. */
const CLOCK_GRAIN_MS = 2000;

/** Reads the state of files, and keeps a copy of each. One that has not changed is not read again. */
export class FileStates {
  private readonly seen = new Map<string, { stamp: string; state: FileState; until: number }>();

  constructor(private readonly blobs: Blobs) {}

  /** What lies beyond a linked folder, or is spelled in another case, is not at this path. */
  async at(path: string): Promise<FileState> {
    const stats = await lstat(path).catch(() => undefined);
    const named = stats?.isSymbolicLink() ? dirname(path) : path;
    return (await realpath(named).catch(() => undefined)) === named ? this.of(path, stats) : null;
  }

  async of(path: string, stats: Stats | undefined): Promise<FileState> {
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return null;
    const stamp = [stats.ino, stats.size, stats.mode, stats.mtimeMs, stats.ctimeMs].join();
    const now = Date.now();
    const seen = this.seen.get(path);
    if (seen?.stamp === stamp && now < seen.until) return seen.state;

    const state = await this.copy(path, stats, stamp);
    if (now - stats.ctimeMs > CLOCK_GRAIN_MS)
      this.seen.set(path, { stamp, state, until: now + CHECKPOINT_LIMITS.graceMs / 2 });
    return state;
  }

  private async copy(path: string, stats: Stats, stamp: string): Promise<FileState> {
    if (stats.isSymbolicLink()) {
      const target = await readlink(path).catch(ignoreMissing);
      return target === undefined ? null : { kind: 'link', target };
    }
    const bytes = stats.size <= CHECKPOINT_LIMITS.fileBytes && attempt(() => readFileSync(path));
    if (!bytes) return { kind: 'uncopied', stamp };
    return { kind: 'file', hash: await this.blobs.keep(bytes), mode: stats.mode & 0o777 };
  }
}
