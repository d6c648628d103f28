/** Whether a carriage return alone ends the lines. Among line feeds it ends none, as for `grep` and `git`. */
export function isCrOnly(text: string | Buffer): boolean {
  const first = text.indexOf('\r');
  // As the last character, it may be half of a CRLF that the end of a chunk has cut.
  return first >= 0 && first < text.length - 1 && !text.includes('\n');
}
