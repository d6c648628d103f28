import { join } from 'node:path';
import * as z from 'zod';
import { folderStorage } from '../config/paths.ts';
import { sha256 } from '../system/hash.ts';
import { StoredFile, type StoredFormat } from '../system/stored-file.ts';
import { compareText } from '../system/text.ts';
import { type Activity, type ApprovedFiles, type Change, changesSince, isOwnDoing } from './changes.ts';
import type { Snapshot } from './snapshot.ts';

/** Something from a workspace folder that has no effect until its content is approved. */
export interface Subject {
  id: string;
  folder: string;
  snapshot: Snapshot;
  /** The user chose to run it outside the sandbox. */
  fullAccess?: boolean;
}

export type Verdict =
  /** `revision` changes with the approved content. */
  | { approved: true; revision: string; fullAccess: boolean }
  /** `changes` is absent if it has never been approved. */
  | { approved: false; changes?: Change[] };

const fileSchema = z.object({
  hash: z.string(),
  executable: z.boolean(),
  text: z.string().optional(),
  own: z.boolean().optional(),
});

const recordSchema = z.object({
  trusted: z.boolean(),
  approvals: z.array(
    z.object({
      id: z.string(),
      fullAccess: z.boolean().optional(),
      files: z.array(z.tuple([z.string(), fileSchema])),
    }),
  ),
});

type TrustRecord = z.infer<typeof recordSchema>;

const FORMAT: StoredFormat<TrustRecord> = {
  version: 1,
  schema: recordSchema,
  empty: () => ({ trusted: false, approvals: [] }),
};

/** What the user has approved in each workspace folder. The editor and the CLI share it. */
export class Approvals {
  constructor(
    private readonly home: string,
    private readonly reportDamage: (message: string) => void,
  ) {}

  /** The CLI's trust. The editor goes by VS Code's instead. */
  async isTrusted(folder: string): Promise<boolean> {
    return (await this.file(folder).read()).trusted;
  }

  async trust(folder: string): Promise<void> {
    await this.file(folder).update((record) => ({ ...record, trusted: true }));
  }

  async revoke(folder: string): Promise<void> {
    await this.file(folder).update(() => FORMAT.empty());
  }

  async lastApproved(folder: string, id: string): Promise<ApprovedFiles | undefined> {
    return filesOf(await this.file(folder).read(), id);
  }

  /** Approves the content that was shown, whatever is on disk by now. */
  async approve({ id, folder, snapshot, fullAccess = false }: Subject): Promise<void> {
    await this.file(folder).update((record) => {
      const before = filesOf(record, id);
      const files = new Map(
        [...snapshot].map(([path, state]) => [path, { ...state, own: before?.get(path)?.own }]),
      );
      return { ...withFiles(record, id, files, fullAccess), trusted: true };
    });
  }

  /**
   * Files that the program made itself join its approval, so that running it does not void that.
   * While the file `only` is as approved, the others are neither compared nor added.
   */
  async check(
    { id, folder, snapshot }: Subject,
    activity: Activity = 'stopped',
    only?: string,
  ): Promise<Verdict> {
    const record = await this.file(folder).read();
    const approved = filesOf(record, id);
    if (!approved) return { approved: false };
    const fullAccess = hasFullAccess(record, id);
    const pinned = only && approved.get(only)?.hash;
    if (pinned && pinned === snapshot.get(only)?.hash)
      return { approved: true, revision: pinned, fullAccess };

    const changes = changesSince(approved, snapshot);
    const own = new Set(changes.filter((change) => isOwnDoing(change, snapshot, activity)));
    if (own.size > 0) await this.adopt(folder, id, own);
    if (own.size < changes.length)
      return { approved: false, changes: changes.filter((change) => !own.has(change)) };
    return { approved: true, revision: revisionOf(approved), fullAccess };
  }

  private async adopt(folder: string, id: string, changes: Iterable<Change>): Promise<void> {
    await this.file(folder).update((record) => {
      const files = filesOf(record, id);
      if (!files) return record;
      for (const { path, after } of changes)
        if (after) files.set(path, { ...after, text: undefined, own: true });
      return withFiles(record, id, files, hasFullAccess(record, id));
    });
  }

  private file(folder: string): StoredFile<TrustRecord> {
    return new StoredFile(join(folderStorage(this.home, folder), 'trust.json'), FORMAT, this.reportDamage);
  }
}

function filesOf(record: TrustRecord, id: string): Map<string, z.infer<typeof fileSchema>> | undefined {
  const approval = record.approvals.find((candidate) => candidate.id === id);
  return approval && new Map(approval.files);
}

function hasFullAccess({ approvals }: TrustRecord, id: string): boolean {
  return approvals.some((approval) => approval.id === id && approval.fullAccess);
}

function withFiles(record: TrustRecord, id: string, files: ApprovedFiles, fullAccess: boolean): TrustRecord {
  const others = record.approvals.filter((approval) => approval.id !== id);
  return { ...record, approvals: [...others, { id, fullAccess, files: [...files] }] };
}

function revisionOf(files: ApprovedFiles): string {
  const lines = [...files].filter(([, { own }]) => !own).map(([path, { hash }]) => `${hash} ${path}`);
  return sha256(lines.sort(compareText).join('\n'));
}
