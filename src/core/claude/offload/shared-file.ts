import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { access, chmod, constants, rm, stat, writeFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { readUserFile } from '../../config/user-file.ts';
import { ignoreMissing } from '../../system/errors.ts';
import { withFileLock } from '../../system/files.ts';
import { realPath } from '../../tools/real-path.ts';

const ATTEMPTS = 50;

/** A program that writes in place empties the file first. It gets this long to fill it again. */
const REFILL_MS = 250;

type Content = string | undefined;

/**
 * Changes a file that other programs write too, without taking Berth's lock. The edit is made again
 * whenever the file is no longer what it was made from. `undefined` stands for no file.
 * Resolves with whether anything changed.
 */
export async function editSharedFile(path: string, edit: (text: Content) => Content): Promise<boolean> {
  const file = await realPath(path);
  return withFileLock(file, async () => {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const before = await readUserFile(file);
      if (before === '') await delay(REFILL_MS);
      const after = edit(before);
      if (after === before && read(file) === before) return false;
      if (await swapIfUnchanged(file, before, after)) return true;
    }
    throw new Error(`Another program keeps changing ${path}, so it was left alone. Try again.`);
  });
}

async function swapIfUnchanged(file: string, before: Content, after: Content): Promise<boolean> {
  // A rename would go ahead even on a file that the user made read-only.
  await access(file, constants.W_OK).catch(ignoreMissing);
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, after ?? '', { mode: 0o600, flush: true });
    await chmod(draft, (await stat(file).catch(ignoreMissing))?.mode ?? 0o600);
    // The slow work is done. The check and the swap are synchronous, so that nothing is scheduled between them.
    if (read(file) !== before) return false;
    if (after === undefined) rmSync(file);
    else renameSync(draft, file);
    return true;
  } finally {
    await rm(draft, { force: true });
  }
}

function read(file: string): Content {
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
}
