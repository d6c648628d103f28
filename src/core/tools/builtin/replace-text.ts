// Works on "byte strings", one character for each byte, so that no byte outside a match is ever decoded.
import { isUtf8 } from 'node:buffer';
import { isCrOnly } from './line-endings.ts';

interface Replacement {
  oldText: string;
  newText: string;
  all: boolean;
}

interface Replaced {
  bytes: Buffer;
  count: number;
}

const NOT_ASCII = /\P{ASCII}/u;

const toByteString = (text: string): string => Buffer.from(text).toString('latin1');
const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

/** Replaces text as `read` shows it, where every line ends in `\n`. Throws unless the match is clear. */
export function replaceText(bytes: Buffer, wanted: Replacement): Replaced {
  if (!isCrOnly(bytes) || wanted.oldText.includes('\r')) return replaceInLines(bytes, wanted);
  const swapped = (text: Buffer, from: string, to: string): Buffer =>
    Buffer.from(text.toString('latin1').replaceAll(from, to), 'latin1');
  const replaced = replaceInLines(swapped(bytes, '\r', '\n'), wanted);
  return { ...replaced, bytes: swapped(replaced.bytes, '\n', '\r') };
}

/** For a file whose lines end in LF or CRLF. */
function replaceInLines(bytes: Buffer, wanted: Replacement): Replaced {
  const file = bytes.toString('latin1');
  const shown = withLf(file);
  const { oldText, newText, all } = inFormOf(shown, wanted);
  const needle = toByteString(oldText);
  // A caller that spells out carriage returns is taken at its word.
  const literal = !shown.includes(needle);
  const starts = findMatches(literal ? file : shown, needle, all);
  if (starts.length === 0) throw new Error(notFound(file, oldText));
  if (NOT_ASCII.test(newText) && isInOtherEncoding(bytes)) {
    throw new Error(
      'The file is not UTF-8, and characters beyond ASCII would be garbled in it. ' +
        'Leave them out of new_text, or convert the file first, with iconv for example.',
    );
  }

  const replacement = toByteString(oldText.includes('\r') ? newText : withLf(newText));
  const edited = literal ? file.split(needle).join(replacement) : splice(file, starts, needle, replacement);
  if (edited === file) throw new Error('old_text and new_text are the same, so there is nothing to change.');
  return { bytes: Buffer.from(edited, 'latin1'), count: starts.length };
}

/** An accent may be part of its letter or follow it. The two look the same, so the file's way counts. */
function inFormOf(shown: string, wanted: Replacement): Replacement {
  const { oldText, newText } = wanted;
  const isThere = (text: string): boolean => shown.includes(toByteString(text));
  const form = isThere(oldText) ? undefined : ['NFD', 'NFC'].find((each) => isThere(oldText.normalize(each)));
  return form ? { ...wanted, oldText: oldText.normalize(form), newText: newText.normalize(form) } : wanted;
}

function findMatches(text: string, needle: string, all: boolean): number[] {
  const starts: number[] = [];
  // Matches that overlap still make a single replacement ambiguous.
  const step = all ? needle.length : 1;
  for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + step)) {
    if (starts.push(at) > 1 && !all) {
      const [first, second] = starts.map((start) => text.slice(0, start).split('\n').length);
      throw new Error(
        `old_text matches more than once, first on lines ${first} and ${second}. ` +
          'Add the lines around it, or set replace_all.',
      );
    }
  }
  return starts;
}

/** Latin-1, say, rather than UTF-8 with a stray byte or two in it. */
function isInOtherEncoding(bytes: Buffer): boolean {
  if (isUtf8(bytes)) return false;
  const text = bytes.toString();
  const count = (pattern: RegExp): number => text.length - text.replace(pattern, '').length;
  return count(/\ufffd+/g) > count(/[^\p{ASCII}\ufffd]+/gu);
}

function notFound(file: string, oldText: string): string {
  if (oldText.includes('\ufffd')) {
    return 'old_text was not found. \ufffd stands for bytes that are not UTF-8: choose text that leaves it out.';
  }
  const line = lineIgnoringSpace(file, toByteString(oldText));
  return line === undefined
    ? 'old_text was not found. Read the file again and copy the text exactly.'
    : `old_text was not found, but the text at line ${line} differs only in white space: indentation, ` +
        'trailing or no-break spaces, or line breaks. Read it again and copy it exactly.';
}

function lineIgnoringSpace(file: string, needle: string): number | undefined {
  const squeeze = (text: string): string => text.replace(/[ \t\r\n]+|\xc2\xa0/g, '');
  const wanted = squeeze(needle);
  let before = wanted ? squeeze(file).indexOf(wanted) : -1;
  if (before < 0) return undefined;
  return file.split('\n').findIndex((line) => (before -= squeeze(line).length) < 0) + 1;
}

/** `starts` count in the file as shown. A line that stays keeps its ending, and a new one takes its neighbour's. */
function splice(file: string, starts: number[], needle: string, replacement: string): string {
  const { kept, removed, added } = difference(needle, replacement);
  const endings = file.match(/\r?\n/g) ?? [];
  let position = 0;
  let shownPosition = 0;
  let line = 0;
  const advanceTo = (goal: number): string => {
    const from = position;
    for (; shownPosition < goal; shownPosition++) {
      if (file.startsWith('\r\n', position)) position++;
      if (file[position++] === '\n') line++;
    }
    return file.slice(from, position);
  };

  let edited = '';
  for (const start of starts) {
    edited += advanceTo(start + kept);
    let next = line;
    advanceTo(start + kept + removed);
    edited += added.replaceAll('\n', () => endings[Math.min(next++, line)] ?? endings.at(-1) ?? '\n');
  }
  return edited + file.slice(position);
}

/** Narrows a replacement to the part that differs. */
function difference(before: string, after: string): { kept: number; removed: number; added: string } {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { kept: head, removed: before.length - head - tail, added: after.slice(head, after.length - tail) };
}
