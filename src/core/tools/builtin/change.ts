import { access, constants, readFile, stat } from 'node:fs/promises';
import { createTwoFilesPatch, FILE_HEADERS_ONLY, formatPatch } from 'diff';
import { inMiB } from '../../limits.ts';
import { isPlaceholder } from '../../sandbox/placeholder.ts';
import { errorCode, ignoreMissing } from '../../system/errors.ts';
import { SerialQueue } from '../../system/queue.ts';
import type { OpenDocuments } from '../documents.ts';
import type { PreparedCall } from '../tool.ts';
import { success } from './define.ts';
import { saveBytes } from './save.ts';
import { assertFile, assertUnmoved, looksBinary, type Target } from './target.ts';

const MAX_FILE_BYTES = 32 * 1024 * 1024;
const DIFF_TIME_LIMIT_MS = 500;

/** A file as the user sees it. */
export interface Snapshot {
  /** Absent if there is no such file. */
  saved: Buffer | undefined;
  /** The editor's text, if that has unsaved changes. */
  unsaved: string | undefined;
}

/** Works out the new content, or throws to say why there can be none. */
type Plan = (before: Snapshot) => { bytes: Buffer; summary: string };

/** Keeps two calls from both finding a file unchanged and then both writing it. */
const commits = new SerialQueue();

/** A call that makes exactly the change that its diff shows, or none. */
export async function prepareChange(
  target: Target,
  documents: OpenDocuments | undefined,
  plan: Plan,
): Promise<PreparedCall> {
  const effect = { kind: 'write', path: target.path, named: target.named, diff: '' } as const;
  try {
    const before = await takeSnapshot(target, documents);
    const { bytes, summary } = plan(before);
    const diff = unifiedDiff(target.shown, before, bytes.toString());
    return {
      effect: { ...effect, diff },
      async execute() {
        await commits.run(() => commit(target, documents, before, bytes));
        return { ...success(summary), details: { diff } };
      },
    };
  } catch (error) {
    // "Not found" tells of the content, so the gate decides whether the caller may hear it.
    return { effect, doomed: true, execute: () => Promise.reject(error) };
  }
}

async function takeSnapshot(target: Target, documents: OpenDocuments | undefined): Promise<Snapshot> {
  const { path, shown } = target;
  if (isPlaceholder(path)) return { saved: undefined, unsaved: undefined };
  const stats = await stat(path).catch((error: unknown) => {
    if (errorCode(error) !== 'ENOTDIR') return ignoreMissing(error);
    throw new Error(`${shown} cannot exist, since one of the folders in its path is a file.`);
  });
  if (stats) {
    assertFile(target, stats);
    if (stats.size > MAX_FILE_BYTES)
      throw new Error(`${shown} is over the limit of ${inMiB(MAX_FILE_BYTES)}.`);
    // The mode counts too, since root may write to anything.
    const writable = await access(path, constants.W_OK).then(
      () => (stats.mode & 0o222) !== 0,
      () => false,
    );
    if (!writable) throw new Error(`${shown} is read-only.`);
  }
  return { saved: stats && (await readFile(path)), unsaved: documents?.unsavedText(path) };
}

async function commit(
  target: Target,
  documents: OpenDocuments | undefined,
  before: Snapshot,
  after: Buffer,
): Promise<void> {
  const stale = new Error(
    `${target.shown} changed after this call was made, so it was left as it is. Read it again.`,
  );
  await assertUnmoved(target);
  const now = await takeSnapshot(target, documents);
  const sameOnDisk = now.saved && before.saved ? now.saved.equals(before.saved) : now.saved === before.saved;
  if (!sameOnDisk || now.unsaved !== before.unsaved) throw stale;
  if (before.unsaved === undefined) await saveBytes(target.path, before.saved, after);
  else if (!(await documents?.replace(target.path, before.unsaved, after.toString()))) throw stale;
}

function unifiedDiff(name: string, { saved, unsaved }: Snapshot, after: string): string {
  const before = unsaved ?? (saved && looksBinary(saved) ? '(binary content)\n' : saved?.toString());
  const oldName = before === undefined ? '/dev/null' : name;
  const options = { context: 3, timeout: DIFF_TIME_LIMIT_MS, headerOptions: FILE_HEADERS_ONLY };
  const minimal = createTwoFilesPatch(oldName, name, before ?? '', after, undefined, undefined, options);
  return minimal ?? wholeFileDiff(oldName, name, before ?? '', after);
}

/** Every old line out and every new line in, for texts too different to compare in time. */
function wholeFileDiff(oldFileName: string, newFileName: string, before: string, after: string): string {
  const marked = (mark: string, text: string): string[] =>
    text
      ? text
          .replace(/\n$/, '')
          .split('\n')
          .map((line) => mark + line)
      : [];
  const [removed, added] = [marked('-', before), marked('+', after)];
  const hunk = {
    oldStart: 1,
    oldLines: removed.length,
    newStart: 1,
    newLines: added.length,
    lines: removed.concat(added),
  };
  return formatPatch(
    { oldFileName, newFileName, oldHeader: undefined, newHeader: undefined, hunks: [hunk] },
    FILE_HEADERS_ONLY,
  );
}
