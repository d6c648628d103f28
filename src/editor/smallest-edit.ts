/** Replace the text from `start` up to `end` with `text`. */
interface Edit {
  start: number;
  end: number;
  text: string;
}

/** The one edit that turns `before` into `after` and touches least, so that cursors and folds outside it stay. */
export function smallestEdit(before: string, after: string): Edit {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  if (splitsPair(before, head) || splitsPair(after, head)) head--;

  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  if (splitsPair(before, before.length - tail) || splitsPair(after, after.length - tail)) tail--;

  return { start: head, end: before.length - tail, text: after.slice(head, after.length - tail) };
}

/** An editor has no position inside a CRLF or a surrogate pair. */
function splitsPair(text: string, offset: number): boolean {
  return offset > 0 && /^(\r\n|[\u{10000}-\u{10ffff}])$/u.test(text.slice(offset - 1, offset + 1));
}
