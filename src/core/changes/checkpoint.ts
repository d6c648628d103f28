import { lstatSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { inMiB } from '../limits.ts';
import { attempt } from '../system/errors.ts';
import type { FileState, FileStates } from './file-state.ts';
import type { Change } from './ledger.ts';
import { CHECKPOINT_LIMITS, Uncovered } from './limits.ts';
import { pacer } from './pace.ts';
import type { Tree } from './walk.ts';

/** File times come from a coarser clock than `Date.now`. */
const TICK_MS = 20;

/** The workspace at one moment. */
export interface Checkpoint extends Omit<Tree, 'files'> {
  time: number;
  files: Map<string, { state: FileState; stats?: Stats }>;
}

/** Copies the files of `tree`, and `others` wherever they are. Throws `Uncovered` before it copies any. */
export async function takeCheckpoint(
  tree: Tree,
  others: Iterable<string>,
  states: FileStates,
  signal?: AbortSignal,
): Promise<Checkpoint> {
  const checkpoint: Checkpoint = { ...tree, time: Date.now(), files: new Map() };
  const found = new Map<string, Stats | undefined>();
  const pace = pacer(signal);
  for (const path of tree.files) {
    await pace();
    found.set(
      path,
      attempt(() => lstatSync(path)),
    );
  }

  const { fileBytes, workspaceBytes } = CHECKPOINT_LIMITS;
  const sizes = [...found.values()].map((stats) => stats?.size ?? 0).filter((size) => size <= fileBytes);
  if (sizes.reduce((total, size) => total + size, 0) > workspaceBytes)
    throw new Uncovered(`the workspace has over ${inMiB(workspaceBytes)} that no .gitignore leaves out`);

  for (const path of new Set([...tree.files, ...others])) {
    await pace();
    const stats = found.get(path);
    checkpoint.files.set(path, { stats, state: await (stats ? states.of(path, stats) : states.at(path)) });
  }
  return checkpoint;
}

/** `later` has to cover every file of `earlier`. */
export function changesBetween(earlier: Checkpoint, later: Checkpoint): Change[] {
  const copied = new Set(
    [...earlier.files.values()].map(({ state, stats }) => state?.kind !== 'uncopied' && stats?.ino),
  );
  return [...later.files].flatMap(([path, { state: after, stats }]): Change[] => {
    const known = earlier.files.get(path);
    const before = known?.state ?? null;
    if (before === after || isDeepStrictEqual(before, after)) return [];
    // It may have been there all along, until a change to .gitignore brought it into view.
    if (!known && ancestry(path).some((step) => earlier.skipped.has(step))) return [];
    // Moved here from a place that is not covered, so this may be its only copy.
    const movedIn =
      stats && !copied.has(stats.ino) && (stats.birthtimeMs || stats.mtimeMs) < earlier.time - TICK_MS;
    const base = ancestry(dirname(path)).find((folder) => earlier.folders.has(folder)) ?? dirname(path);
    return [{ path, before, after, base, disputed: movedIn === true }];
  });
}

/** `path` and the folders above it, innermost first. */
export function ancestry(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestry(dirname(path))];
}
