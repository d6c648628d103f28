import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { StoredFormat } from '../system/stored-file.ts';
import { fileStateSchema } from './file-state.ts';

const revisionSchema = z.object({
  /** The prompt that the agent was working on. */
  prompt: z.string().optional(),
  before: fileStateSchema,
  after: fileStateSchema,
  /** The innermost folder above the file that was there before. */
  base: z.string(),
  /** Undoing this may take something of the user's with it. */
  disputed: z.boolean(),
});

const ledgerSchema = z.object({
  /** By absolute path, oldest first. Where one's `before` is not the last one's `after`, the user stepped in. */
  files: z.record(z.string(), z.array(revisionSchema)),
  /** For each prompt under which a command ran without a checkpoint, why. */
  gaps: z.record(z.string(), z.string()),
});

export type Revision = z.infer<typeof revisionSchema>;
export type Change = Omit<Revision, 'prompt'> & { path: string };

/** What the agent's calls changed in one session. */
export type Ledger = z.infer<typeof ledgerSchema>;

export const LEDGER_FORMAT: StoredFormat<Ledger> = {
  version: 1,
  schema: ledgerSchema,
  empty: () => ({ files: {}, gaps: {} }),
};

export function withChanges(ledger: Ledger, changes: readonly Change[], prompt: string | undefined): Ledger {
  const files = { ...ledger.files };
  for (const { path, ...change } of changes) {
    const earlier = files[path] ?? [];
    const last = earlier.at(-1);
    const revision = { ...change, prompt };
    // Nobody can rewind to a moment within one prompt, so the states in between need not be kept.
    files[path] =
      last && last.prompt === prompt && isDeepStrictEqual(last.after, change.before)
        ? earlier.with(-1, combined(last, revision))
        : [...earlier, revision];
  }
  return { ...ledger, files };
}

/** A run of revisions of one file as a single one, or `undefined` for an empty run. */
export function overall([first, ...rest]: readonly Revision[]): Revision | undefined {
  return first && rest.reduce(combined, first);
}

function combined(earlier: Revision, later: Revision): Revision {
  const disputed = earlier.disputed || later.disputed || !isDeepStrictEqual(earlier.after, later.before);
  return { ...earlier, after: later.after, disputed };
}

/**
 * What stays changed under prompts that were rewound now counts as the work of `heir`, the prompt before
 * them, so that rewinding further still finds it.
 */
export function inherited(ledger: Ledger, rewound: ReadonlySet<string>, heir: string | undefined): Ledger {
  const owner = (prompt?: string): string | undefined => (prompt && rewound.has(prompt) ? heir : prompt);
  const files = Object.entries(ledger.files).map(([path, revisions]): [string, Revision[]] => [
    path,
    revisions.map((revision) => ({ ...revision, prompt: owner(revision.prompt) })),
  ]);
  const gaps = Object.entries(ledger.gaps).map(([prompt, why]): [string, string] => [
    owner(prompt) ?? '',
    why,
  ]);
  return { files: Object.fromEntries(files), gaps: Object.fromEntries(gaps) };
}
