// How the text of a call is shown to the person who has to judge it.
import { spelledOut } from '../core/system/text.ts';

export interface DiffLine {
  kind: 'added' | 'removed' | 'context' | 'note';
  text: string;
}

const LINE_KINDS = new Map<string, DiffLine['kind']>([
  ['+', 'added'],
  ['-', 'removed'],
  [' ', 'context'],
]);

/** The lines of one file's unified diff, less the header that names the file. */
export function diffLines(diff: string): DiffLine[] {
  const lines = diff.replace(/\r?\n$/, '').split(/\r?\n/);
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  return lines
    .slice(Math.max(firstHunk, 0))
    .map((line) => ({ kind: LINE_KINDS.get(line.charAt(0)) ?? 'note', text: spelledOut(line) }));
}
