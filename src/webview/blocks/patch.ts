import { spelledOut } from '../../core/system/text.ts';
import type { DiffLine } from '../verbatim.ts';

/** Every line of a patch, which may be of several files or have no headers at all. */
export function patchLines(patch: string): DiffLine[] {
  const lines = patch.replace(/\n$/, '').split('\n');
  const namesFiles = (index: number): boolean =>
    ['--- ', '+++ ', '@@'].every((start, offset) => lines[index + offset]?.startsWith(start));
  return lines.map((line, index) => ({
    kind: namesFiles(index) || namesFiles(index - 1) ? 'note' : kindOf(line),
    text: spelledOut(line) || ' ',
  }));
}

function kindOf(line: string): DiffLine['kind'] {
  if (line.startsWith('+')) return 'added';
  if (line.startsWith('-')) return 'removed';
  return line.startsWith(' ') ? 'context' : 'note';
}
