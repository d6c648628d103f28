import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { unlessAborted } from '../system/abort.ts';
import { SerialQueue } from '../system/queue.ts';
import type { OpenDocuments } from '../tools/documents.ts';
import type { Workspace } from '../workspace.ts';
import type { Blobs } from './blobs.ts';
import { ancestry, changesBetween, type Checkpoint, takeCheckpoint } from './checkpoint.ts';
import { type FileState, FileStates } from './file-state.ts';
import type { Change } from './ledger.ts';

/** Where the changes of one call go. Recording never rejects. */
export interface Account {
  /** The files that have changed before, which stay covered even if they are ignored. */
  paths(): Promise<string[]>;
  record(changes: Change[]): Promise<void>;
  recordGap: (why: unknown) => Promise<void>;
}

export interface RecorderOptions {
  workspace: Workspace;
  home: string;
  blobs: Blobs;
  documents?: OpenDocuments;
}

/** Finds out what calls change, by looking just before and just after. Whatever else changes is the user's. */
export class Recorder {
  readonly states: FileStates;
  private readonly queue = new SerialQueue();
  /** Calls overlap, when subagents make them or one leads to another. They share the latest checkpoint. */
  private readonly running: Account[] = [];
  private readonly calls = new Set<Promise<unknown>>();
  private latest: Checkpoint | undefined;
  private readonly savedByUser = new Set<string>();

  constructor(private readonly options: RecorderOptions) {
    this.states = new FileStates(options.blobs);
  }

  /** Runs a call that may change any file. */
  aroundCommand<T>(account: Account, signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    if (this.calls.size === 0) this.savedByUser.clear();
    const watched = this.watch(account, signal, call).finally(() => this.calls.delete(watched));
    this.calls.add(watched);
    return watched;
  }

  private async watch<T>(account: Account, signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    const begun = this.queue.run(async () => {
      await this.catchUp(account, signal);
      this.running.push(account);
    });
    try {
      await unlessAborted(begun, signal);
      return await call();
    } finally {
      await this.queue.run(async () => {
        if (this.latest) await this.catchUp(account);
        this.running.splice(this.running.indexOf(account), 1);
        if (this.running.length === 0) this.latest = undefined;
      });
    }
  }

  /** Runs a call that changes only this file. */
  aroundWrite<T>(account: Account, path: string, call: () => Promise<T>): Promise<T> {
    return this.alone([path], async () => {
      const start = await this.beforeWrite(path).catch(account.recordGap);
      try {
        return await call();
      } finally {
        const after = await this.states.at(path).catch(account.recordGap);
        if (start && after !== undefined && !isDeepStrictEqual(start.onDisk, after))
          await account.record([{ ...start.change, after }]);
      }
    });
  }

  /** Runs a job whose changes to `paths` must not be put down to a command that is running meanwhile. */
  alone<T>(paths: readonly string[], job: () => Promise<T>): Promise<T> {
    return this.queue.run(async () => {
      if (this.running[0] && this.latest) await this.catchUp(this.running[0]);
      try {
        return await job();
      } finally {
        for (const path of paths) this.latest?.files.set(path, { state: await this.states.at(path) });
        for (const path of paths) this.savedByUser.delete(path);
      }
    });
  }

  /** Resolves once all that the calls under way have done is on record. They have to be stopped first. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.calls);
    await this.queue.run(() => Promise.resolve());
  }

  userSaved(path: string): void {
    // Also during the first checkpoint, which may already have passed this file.
    if (this.calls.size > 0) this.savedByUser.add(path);
  }

  private async catchUp(account: Account, signal?: AbortSignal): Promise<void> {
    const { workspace, home } = this.options;
    const earlier = this.latest;
    try {
      const { walk } = await import('./walk.ts');
      const tree = await walk(workspace.folders, home, signal);
      const others = [...(await account.paths()), ...(earlier?.files.keys() ?? [])];
      this.latest = await takeCheckpoint(tree, others, this.states, signal);
    } catch (error) {
      return signal?.aborted ? undefined : account.recordGap(error);
    }
    const changes = earlier ? changesBetween(earlier, this.latest) : [];
    for (const change of changes)
      change.disputed ||= ancestry(change.path).some((step) => this.savedByUser.has(step));
    await account.record(changes);
  }

  /** An edit saves the user's unsaved typing along with itself, so undoing it has to bring that back. */
  private async beforeWrite(path: string): Promise<{ onDisk: FileState; change: Omit<Change, 'after'> }> {
    const { blobs, documents } = this.options;
    const onDisk = await this.states.at(path);
    const base = ancestry(dirname(path)).find(existsSync) ?? dirname(path);
    const unsaved = documents?.unsavedText(path);
    const change = { path, before: onDisk, base, disputed: unsaved !== undefined };
    if (unsaved === undefined || onDisk?.kind !== 'file') return { onDisk, change };

    const saved = await blobs.read(onDisk.hash);
    if (!isUtf8(saved)) return { onDisk, change };
    const bom = saved.toString('utf8', 0, 3) === '\ufeff' ? '\ufeff' : '';
    const before = { ...onDisk, hash: await blobs.keep(Buffer.from(bom + unsaved)) };
    return { onDisk, change: { ...change, before, disputed: false } };
  }
}
