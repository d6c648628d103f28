// How the text of a call is shown to the person who has to judge it.
import { printable } from '../core/system/text.ts';

/** What a terminal ignores but a browser draws as nothing or as a line break. */
const UNSEEN = /[\r\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}]/gu;

/** `text` with every character that would not be seen spelled out. */
export function spelledOut(text: string): string {
  return printable(text.replace(UNSEEN, (found) => found.split('').map(escapeUnit).join('')));
}

function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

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
