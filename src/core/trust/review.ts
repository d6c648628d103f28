import { oneLine, spelledOut } from '../system/text.ts';
import type { Subject } from './approvals.ts';
import type { Change } from './changes.ts';

/** What the user is shown before approving something from a project. */
export interface Review {
  subject: Subject;
  title: string;
  /** The file that defines it. */
  file: string;
  /** What will run, and what it asks for. */
  summary: string[];
  /** The access that all of its kind have. A prompt says it once. */
  access?: string;
  /** Since the last approval, if there was one. */
  changes?: Change[];
}

const MAX_LISTED_CHANGES = 12;

/** The summary and the changed files, as plain lines. Nothing that will run is cut short. */
export function describeReview({ summary, changes = [] }: Review): string[] {
  const listed = changes.slice(0, MAX_LISTED_CHANGES).map(({ path, before, after }) => {
    return `${before ? (after ? 'Changed' : 'Removed') : 'Added'} since you approved it: ${path}`;
  });
  if (changes.length > listed.length) listed.push(`…and ${changes.length - listed.length} more files`);
  return [...summary, ...listed].map((line) => oneLine(spelledOut(line), Infinity));
}

export function describeAccess(reviews: readonly Review[]): string[] {
  return [...new Set(reviews.flatMap(({ access }) => access ?? []))];
}

/** A unified diff against the last approval, or of every file if there was none. */
export async function diffOfReview({ subject, changes }: Review): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const shown: Change[] = changes ?? [...subject.snapshot].map(([path, after]) => ({ path, after }));
  const patches = shown.map(({ path, before, after }) => {
    const [oldText, newText] = [before, after].map((file) => (file ? file.text : ''));
    const options = { timeout: 1000, headerOptions: FILE_HEADERS_ONLY };
    const patch =
      oldText !== undefined &&
      newText !== undefined &&
      createTwoFilesPatch(path, path, oldText, newText, undefined, undefined, options);
    return patch || `Not shown: ${path}\n`;
  });
  return spelledOut(patches.join('\n').replaceAll('\r\n', '\n'));
}
