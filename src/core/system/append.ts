import { closeSync, constants, fstatSync, openSync, readSync, writeFileSync } from 'node:fs';

/**
 * Adds whole lines to a file that other processes may append to as well, and returns the bytes written.
 * Synchronous, so that no kill can come between an event and its line.
 */
export function appendLines(path: string, lines: string, { create = false } = {}): number {
  const file = openSync(
    path,
    constants.O_RDWR | constants.O_APPEND | (create ? constants.O_CREAT : 0),
    0o600,
  );
  try {
    // A line that was left torn must not swallow the next.
    const data = Buffer.from(endsMidLine(file) ? `\n${lines}` : lines);
    writeFileSync(file, data);
    return data.length;
  } finally {
    closeSync(file);
  }
}

function endsMidLine(file: number): boolean {
  const { size } = fstatSync(file);
  const last = Buffer.alloc(1);
  return size > 0 && readSync(file, last, 0, 1, size - 1) === 1 && last.toString() !== '\n';
}
