import { randomUUID } from 'node:crypto';
import { readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LIMITS } from '../limits.ts';
import { safeErrorText } from '../system/errors.ts';
import { makePrivateFolder } from '../system/files.ts';
import { firstCharacters, lastCharacters } from './clip.ts';

const SUFFIX = '.v1.txt';
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

/** A result that is too long becomes its start and its end, around a note that says where the whole is. */
export async function capResult(content: string, folder: string): Promise<string> {
  if (content.length <= LIMITS.toolResultCharacters) return content;
  const whole = await keep(content, folder).then(
    (path) => `Page through the whole with read: ${path}`,
    (error: unknown) => `The whole could not be kept: ${safeErrorText(error)}`,
  );
  const note = `\n\n[Cut: this result has ${content.length} characters and the limit is ${LIMITS.toolResultCharacters}. ${whole} ]\n\n`;
  const half = Math.floor((LIMITS.toolResultCharacters - note.length) / 2);
  return firstCharacters(content, half) + note + lastCharacters(content, half);
}

async function keep(content: string, folder: string): Promise<string> {
  await makePrivateFolder(folder);
  // Another Berth may be pruning the same files.
  await prune(folder).catch(() => undefined);
  const path = join(folder, randomUUID() + SUFFIX);
  // With a NUL in it, `read` would take the file for a binary one.
  await writeFile(path, content.replaceAll('\0', '␀'), { mode: 0o600, flag: 'wx' });
  return path;
}

async function prune(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    if (name.endsWith(SUFFIX) && (await stat(path)).mtimeMs < Date.now() - KEPT_MS) await rm(path);
  }
}
