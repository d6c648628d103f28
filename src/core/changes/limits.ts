const MIB = 1024 * 1024;
const HOUR_MS = 60 * 60 * 1000;

/** docs/undo.md lists these for users. */
export const CHECKPOINT_LIMITS = {
  entries: 50_000,
  fileBytes: 32 * MIB,
  workspaceBytes: 512 * MIB,
  storeBytes: 2048 * MIB,
  ledgerAgeMs: 30 * 24 * HOUR_MS,
  /** A copy is spared this long after it was last wanted, since another window may be counting on it. */
  graceMs: 24 * HOUR_MS,
};

/** The workspace is not one that checkpoints can cover. */
export class Uncovered extends Error {}
