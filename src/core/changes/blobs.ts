import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzip, gzip, gzipSync } from 'node:zlib';
import { sha256 } from '../system/hash.ts';

const FAST = { level: 1 };
/** Up to here, packing takes less time than handing it to another thread. */
const SMALL_BYTES = 256 * 1024;

/** Copies of files, named by their content. A copy's time says when it was last wanted. */
export class Blobs {
  constructor(readonly folder: string) {}

  async keep(bytes: Buffer): Promise<string> {
    const hash = sha256(bytes);
    const path = join(this.folder, hash);
    const now = new Date();
    if (existsSync(path)) utimesSync(path, now, now);
    else {
      const draft = `${path}.${randomUUID()}`;
      const packed = bytes.length > SMALL_BYTES ? await promisify(gzip)(bytes, FAST) : gzipSync(bytes, FAST);
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(draft, packed, { mode: 0o600 });
      renameSync(draft, path);
    }
    return hash;
  }

  async read(hash: string): Promise<Buffer> {
    const bytes = await readFile(join(this.folder, hash))
      .then((packed) => promisify(gunzip)(packed))
      .catch(() => undefined);
    if (!bytes || sha256(bytes) !== hash) throw new Error('its saved copy is missing or damaged');
    return bytes;
  }
}
