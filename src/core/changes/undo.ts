import { isDeepStrictEqual } from 'node:util';
import { safeErrorText } from '../system/errors.ts';
import type { OpenDocuments } from '../tools/documents.ts';
import type { Blobs } from './blobs.ts';
import { type Ledger, overall, type Revision } from './ledger.ts';
import type { Recorder } from './recorder.ts';
import { inSafeOrder, type Restoration, restoreFile } from './restore.ts';

export interface UndoPlan {
  files: Restoration[];
  /** Why some commands' changes are not among them. */
  gaps: string[];
}

/** Shows the plan and answers what to do where the user's own work is at stake, or nothing to call it off. */
export type ConfirmUndo = (plan: UndoPlan) => Promise<'keep-mine' | 'discard-mine' | undefined>;

export interface UndoOutcome {
  restored: string[];
  /** Left as they are, because they hold the user's work. */
  kept: string[];
  failed: { path: string; why: string }[];
}

interface Parts {
  recorder: Recorder;
  blobs: Blobs;
  documents?: OpenDocuments;
}

/** Takes the agent's changes back: in each file, from the first revision that `isUndone` picks. */
export class Undo {
  /** For each file that is now as it was, how many of its revisions remain. */
  private readonly settled = new Map<string, number>();
  private files: Restoration[] = [];

  constructor(private readonly parts: Parts) {}

  async plan(
    ledger: Ledger,
    isUndone: (revision: Revision, path: string) => boolean,
  ): Promise<Restoration[]> {
    const { recorder, documents } = this.parts;
    this.files = [];
    for (const [path, revisions] of Object.entries(ledger.files)) {
      const remaining = revisions.findIndex((revision) => isUndone(revision, path));
      const change = remaining >= 0 && overall(revisions.slice(remaining));
      if (!change) continue;
      const { before: to, after, base, disputed } = change;
      const from = await recorder.states.at(path);
      if (isDeepStrictEqual(from, to) || (!disputed && isDeepStrictEqual(after, to))) {
        this.settled.set(path, remaining);
        continue;
      }
      const saved = disputed || !isDeepStrictEqual(from, after) ? 'saved' : undefined;
      const loses = documents?.unsavedText(path) === undefined ? saved : 'unsaved';
      this.files.push({ path, from, to, base, loses, remaining });
    }
    return this.files;
  }

  /** A file that fails does not hold up the others. */
  async carryOut(discardMine: boolean): Promise<UndoOutcome> {
    const { recorder, blobs, documents } = this.parts;
    const kept = this.files.filter(({ loses }) => loses && !discardMine).map(({ path }) => path);
    const chosen = inSafeOrder(this.files.filter(({ loses }) => !loses || discardMine));
    const outcome: UndoOutcome = { restored: [], kept, failed: [] };
    const paths = chosen.map(({ path }) => path);
    await recorder.alone(paths, async () => {
      for (const file of chosen) {
        try {
          if (documents?.unsavedText(file.path) !== undefined) throw new Error('it has unsaved changes');
          await restoreFile(file, recorder.states, blobs);
          this.settled.set(file.path, file.remaining);
          outcome.restored.push(file.path);
        } catch (error) {
          outcome.failed.push({ path: file.path, why: safeErrorText(error) });
        }
      }
    });
    return outcome;
  }

  withoutUndone(ledger: Ledger): Ledger {
    const files = Object.entries(ledger.files)
      .map(([path, revisions]): [string, Revision[]] => [path, revisions.slice(0, this.settled.get(path))])
      .filter(([, revisions]) => revisions.length > 0);
    return { ...ledger, files: Object.fromEntries(files) };
  }
}
