import { createHash, randomUUID } from 'node:crypto';
import { readFile, rename, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { makePrivateFolder } from '../system/files.ts';

/** Copies of files, named by their content. A copy's time says when it was last wanted. */
export class Blobs {
  constructor(readonly folder: string) {}

  async keep(bytes: Buffer): Promise<string> {
    const hash = hashOf(bytes);
    const path = join(this.folder, hash);
    const now = new Date();
    await utimes(path, now, now).catch(async () => {
      const draft = `${path}.${randomUUID()}`;
      await makePrivateFolder(dirname(path));
      await writeFile(draft, await promisify(gzip)(bytes, { level: 1 }), { mode: 0o600 });
      await rename(draft, path);
    });
    return hash;
  }

  async read(hash: string): Promise<Buffer> {
    const bytes = await readFile(join(this.folder, hash))
      .then((packed) => promisify(gunzip)(packed))
      .catch(() => undefined);
    if (!bytes || hashOf(bytes) !== hash) throw new Error('its saved copy is missing or damaged');
    return bytes;
  }
}

function hashOf(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}
