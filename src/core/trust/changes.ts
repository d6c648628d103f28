import { posix } from 'node:path';
import { compareText } from '../system/text.ts';
import type { FileState, Snapshot } from './snapshot.ts';

export interface ApprovedFile extends FileState {
  /** The program made this file itself. */
  own?: boolean;
}

export type ApprovedFiles = ReadonlyMap<string, ApprovedFile>;

export interface Change {
  path: string;
  before?: ApprovedFile;
  after?: FileState;
}

/** What the approved program has been doing since its files were last found as approved. */
export type Activity = 'stopped' | 'starting' | 'running';

/** How the files differ from those approved, leaving out the data files that the program keeps. */
export function changesSince(approved: ApprovedFiles, current: Snapshot): Change[] {
  return [...new Set([...approved.keys(), ...current.keys()])]
    .sort(compareText)
    .map((path) => ({ path, before: approved.get(path), after: current.get(path) }))
    .filter(({ before, after }) => before?.hash !== after?.hash)
    .filter(({ path, before, after }) => !(before?.own && (!after || isData(path, after, current))));
}

/**
 * Whether a change can be put down to the program itself. A file that the user approved never can. Code
 * can only in the seconds of start-up, when tools such as `uv run` write theirs: a program runs for hours,
 * and a `git pull` in that time could add a module that it would load.
 */
export function isOwnDoing({ path, before, after }: Change, current: Snapshot, activity: Activity): boolean {
  if (!after || (before && !before.own)) return false;
  // Another Berth process may be running the program, or may have been killed while it did.
  const mayHaveWritten = activity === 'running' || path.endsWith('.log');
  return activity === 'starting' || (mayHaveWritten && isData(path, after, current));
}

const DATA_SUFFIX =
  /^(\.(log|out|txt|md|json|jsonl|ndjson|csv|db|sqlite3?|dat|cache|tmp|lock|pid|bak)(-\w+)?|\.\d+|)$/i;
/** These look like data, but say what is loaded, installed or run. */
const STEERS_LOADING = [
  /^(package|package-lock|npm-shrinkwrap|[jt]sconfig|deno|composer)\.json$/i,
  /^(uv|poetry|pdm|pixi|pipfile|bun|yarn|deno|cargo|gemfile|composer|flake)\.lock$/i,
  /^((gnu)?make|gem|pip|docker|just|rake)file$/i,
  /^(requirements.*\.txt|\..*)$/i,
];

function isData(path: string, { executable }: FileState, current: Snapshot): boolean {
  const { base, ext } = posix.parse(path);
  // Node's `require('./a')` takes a file called `a` before `a.js`.
  const shadowsModule = current.has(`${path}.js`);
  return (
    !executable && !shadowsModule && DATA_SUFFIX.test(ext) && !STEERS_LOADING.some((name) => name.test(base))
  );
}
