import { fstatSync } from 'node:fs';
import { inMiB } from '../core/limits.ts';
import { UsageError } from './command.ts';
import { warn } from './output.ts';

const MAX_BYTES = 4 * 1024 * 1024;
/** A shell's pipe may come from a slow command. A socket is what a parent process leaves open by default. */
const FIRST_BYTE_MS = { pipe: 3000, other: 300 };

/** All of stdin. */
export async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_BYTES) throw new UsageError(`stdin is over the limit of ${inMiB(MAX_BYTES)}`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** What is piped in beside a prompt. A pipe that stays silent may have been inherited, and never close. */
export async function pipedInput(): Promise<string> {
  const { stdin } = process;
  if (stdin.isTTY) return '';
  const stats = fstatSync(0);
  if (stats.isFile() || (await speaksWithin(FIRST_BYTE_MS[stats.isFIFO() ? 'pipe' : 'other']))) {
    const notice = setTimeout(() => warn('Waiting for stdin to end.'), FIRST_BYTE_MS.pipe);
    return readStdin().finally(() => clearTimeout(notice));
  }
  stdin.destroy();
  warn('Nothing came from stdin, so it is left out. For a slow command, save its output and use "< FILE".');
  return '';
}

/** Whether stdin has data, or has ended, in this time. */
function speaksWithin(ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    // On a busy machine the timer can be due before input that is already there has been polled for.
    const timer = setTimeout(() => setImmediate(resolve, false), ms);
    process.stdin.once('readable', () => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
