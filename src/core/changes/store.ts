import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissing } from '../system/errors.ts';
import { StoredFile } from '../system/stored-file.ts';
import { Blobs } from './blobs.ts';
import { type Ledger, LEDGER_FORMAT } from './ledger.ts';
import { CHECKPOINT_LIMITS } from './limits.ts';

const PRUNE_INTERVAL_MS = 60 * 60 * 1000;

/** `checkpoints` in the Berth home: a ledger for each session, and the copies that they name. */
export class CheckpointStore {
  readonly blobs: Blobs;
  private readonly ledgers: string;
  private lastPruned = 0;

  constructor(
    home: string,
    private readonly warn: (message: string) => void,
  ) {
    this.blobs = new Blobs(join(home, 'checkpoints', 'v1', 'copies'));
    this.ledgers = join(home, 'checkpoints', 'v1', 'sessions');
  }

  ledger(sessionId: string): StoredFile<Ledger> {
    return new StoredFile(join(this.ledgers, `${sessionId}.json`), LEDGER_FORMAT, this.warn);
  }

  /** Its copies go with a later pruning, since other chats share them. */
  async forget(sessionId: string): Promise<void> {
    await rm(this.ledger(sessionId).path, { force: true });
  }

  /** Drops the ledgers that are too old or no longer fit, then the copies that nobody wants. Hourly at most. */
  async prune(): Promise<void> {
    if (Date.now() - this.lastPruned < PRUNE_INTERVAL_MS) return;
    this.lastPruned = Date.now();
    const { ledgerAgeMs, storeBytes, graceMs } = CHECKPOINT_LIMITS;
    const unwanted = new Map((await listing(this.blobs.folder)).map((copy) => [copy.name, copy]));

    let total = 0;
    for (const { path, ageMs } of (await listing(this.ledgers)).sort((a, b) => a.ageMs - b.ageMs)) {
      // Read as text, so that a damaged ledger keeps its copies too.
      const text = (await readFile(path, 'utf8').catch(ignoreMissing)) ?? '';
      const named = new Set(text.match(/[\da-f]{64}/g));
      for (const hash of named) total += unwanted.get(hash)?.size ?? 0;
      if (ageMs > ledgerAgeMs || (total > storeBytes && ageMs > graceMs)) await rm(path, { force: true });
      else for (const hash of named) unwanted.delete(hash);
    }
    for (const { path, ageMs } of unwanted.values()) {
      // Its age is read again, in case a checkpoint has wanted it meanwhile.
      const stats = ageMs > graceMs && (await stat(path).catch(ignoreMissing));
      if (stats && Date.now() - stats.mtimeMs > graceMs) await rm(path, { force: true });
    }
  }
}

async function listing(
  folder: string,
): Promise<{ name: string; path: string; size: number; ageMs: number }[]> {
  const files = [];
  for (const name of (await readdir(folder).catch(ignoreMissing)) ?? []) {
    const path = join(folder, name);
    const stats = await stat(path).catch(ignoreMissing);
    if (stats?.isFile()) files.push({ name, path, size: stats.size, ageMs: Date.now() - stats.mtimeMs });
  }
  return files;
}
