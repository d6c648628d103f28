import { isAbsolute, join } from 'node:path';
import * as z from 'zod';
import { StoredFile, type StoredFormat } from '../../system/stored-file.ts';

const receiptSchema = z.object({
  dir: z.string(),
  source: z.string(),
  /** Of its files as they were installed. */
  digest: z.string(),
  /** A source on this machine, which may since have gone. A folder may also have changed. */
  original: z.object({ path: z.string(), digest: z.string().optional() }).optional(),
});

export type Receipt = z.infer<typeof receiptSchema>;

const FORMAT: StoredFormat<Receipt[]> = { version: 1, schema: z.array(receiptSchema), empty: () => [] };

/** Where each installed extension came from, which tells a copy from someone's own work. */
export class Receipts {
  private readonly file: StoredFile<Receipt[]>;

  constructor(home: string, reportDamage: (message: string) => void) {
    this.file = new StoredFile(join(home, 'state', 'installed.json'), FORMAT, reportDamage);
  }

  async find(dir: string): Promise<Receipt | undefined> {
    return (await this.file.read()).find((receipt) => receipt.dir === dir);
  }

  /** Where it was installed from, whatever the version. */
  async originOf(dir: string): Promise<string | undefined> {
    const source = (await this.find(dir))?.source;
    if (source === undefined || isAbsolute(source)) return source;
    return source.replace(source.startsWith('npm:') ? /(?<!^npm:)@.*/ : /#.*/, '');
  }

  async set(dir: string, receipt: Omit<Receipt, 'dir'> | undefined): Promise<void> {
    await this.file.update((all) => [
      ...all.filter((other) => other.dir !== dir),
      ...(receipt ? [{ dir, ...receipt }] : []),
    ]);
  }
}
