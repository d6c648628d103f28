import { isDeepStrictEqual } from 'node:util';
import { diffLines } from 'diff';
import { compareText } from '../system/text.ts';
import { looksBinary } from '../tools/builtin/target.ts';
import type { Blobs } from './blobs.ts';
import type { FileState } from './file-state.ts';
import { type Ledger, overall } from './ledger.ts';

const DIFF_TIME_LIMIT_MS = 200;

export interface ChangedFile {
  /** Absolute. */
  path: string;
  status: 'added' | 'modified' | 'deleted';
  /** Lines; both are 0 for a file that is not text. */
  added: number;
  removed: number;
}

type LineCounts = Pick<ChangedFile, 'added' | 'removed'>;

/** Turns ledgers into lists for people, counting each pair of contents once. */
export class Summarizer {
  private counts = new Map<string, LineCounts>();

  constructor(private readonly blobs: Blobs) {}

  async changedFiles(ledger: Ledger): Promise<ChangedFile[]> {
    const counts = new Map<string, LineCounts>();
    const files: ChangedFile[] = [];
    for (const [path, revisions] of Object.entries(ledger.files)) {
      const { before = null, after = null } = overall(revisions) ?? {};
      if (isDeepStrictEqual(before, after)) continue;
      const key = JSON.stringify([before, after]);
      const lines = this.counts.get(key) ?? (await this.count(before, after));
      counts.set(key, lines);
      files.push({ path, status: before ? (after ? 'modified' : 'deleted') : 'added', ...lines });
    }
    this.counts = counts;
    return files.sort((a, b) => compareText(a.path, b.path));
  }

  /** `undefined` for what is not text, or has no copy. */
  async textOf(state: FileState): Promise<string | undefined> {
    if (!state) return '';
    if (state.kind !== 'file') return undefined;
    const bytes = await this.blobs.read(state.hash).catch(() => undefined);
    return bytes && !looksBinary(bytes) ? bytes.toString() : undefined;
  }

  private async count(before: FileState, after: FileState): Promise<LineCounts> {
    const [old, now] = await Promise.all([this.textOf(before), this.textOf(after)]);
    if (old === undefined || now === undefined) return { added: 0, removed: 0 };
    const parts = old && now ? diffLines(old, now, { timeout: DIFF_TIME_LIMIT_MS }) : undefined;
    if (!parts) return { added: lineCount(now), removed: lineCount(old) };
    const total = (side: keyof LineCounts): number =>
      parts.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
    return { added: total('added'), removed: total('removed') };
  }
}

function lineCount(text: string): number {
  return text ? text.replace(/\n$/, '').split('\n').length : 0;
}
