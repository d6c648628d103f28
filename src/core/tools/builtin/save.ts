import { type FileHandle, mkdir, open, rm, rmdir, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isPlaceholder } from '../../sandbox/placeholder.ts';
import { errorCode } from '../../system/errors.ts';
import { replaceFile } from '../../system/files.ts';

/** The file may be writable though it cannot be replaced: its folder is read-only, or it is a mount. */
const CANNOT_REPLACE = new Set<string | undefined>(['EACCES', 'EPERM', 'EBUSY', 'EROFS', 'ENAMETOOLONG']);

/** Changes a file's bytes and nothing else about it. If that fails, it still holds `before`. */
export async function saveBytes(path: string, before: Buffer | undefined, after: Buffer): Promise<void> {
  if (!before) {
    await mkdir(dirname(path), { recursive: true });
    if (isPlaceholder(path)) await rmdir(path);
    return create(path, after);
  }
  // Replacing is safest against a crash, but would part the file from its other names or its owner.
  const { nlink, uid } = await stat(path);
  if (nlink > 1 || uid !== (process.getuid?.() ?? uid)) return overwrite(path, before, after);
  try {
    return await replaceFile(path, after);
  } catch (error) {
    if (!CANNOT_REPLACE.has(errorCode(error))) throw error;
    return overwrite(path, before, after);
  }
}

async function create(path: string, bytes: Buffer): Promise<void> {
  const file = await open(path, 'wx');
  try {
    await file.writeFile(bytes).finally(() => file.close());
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}

async function overwrite(path: string, before: Buffer, after: Buffer): Promise<void> {
  const file = await open(path, 'r+');
  try {
    await fill(file, after);
  } catch (error) {
    // The file was not shortened first, so there is room for this even on a full disk.
    await fill(file, before);
    throw error;
  } finally {
    await file.close();
  }
}

async function fill(file: FileHandle, bytes: Buffer): Promise<void> {
  for (let done = 0; done < bytes.length;) {
    done += (await file.write(bytes, done, bytes.length - done, done)).bytesWritten;
  }
  await file.truncate(bytes.length);
}
