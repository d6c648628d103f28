import type { ExtensionEntry } from '../extensions/roster/entry.ts';
import type { Runtime } from '../runtime.ts';

/** Only a project's extension needs approval, and a waiver stands on one that is in force. */
export function mayDevelop({ scope, state }: ExtensionEntry): boolean {
  return scope === 'project' && ['idle', 'starting', 'running', 'restarting', 'failed'].includes(state);
}

/**
 * Lets an extension's files change without a new approval, for as long as this runtime lives. Its manifest,
 * which says what it may reach, is still held to the approved one. Nothing is stored.
 */
export async function startDeveloping(runtime: Runtime, dir: string): Promise<void> {
  await runtime.refresh();
  const entry = runtime.extensions.entries.find((candidate) => candidate.dir === dir);
  const manifest = runtime.extensions.runnable().find((candidate) => candidate.dir === dir)?.manifest;
  if (!entry || !manifest || !mayDevelop(entry))
    throw new Error('Only an approved, enabled extension of a trusted project can be developed.');
  await runtime.extensions.developing.grant(dir, manifest);
  await runtime.refresh();
}

/** What changed in the meantime now waits for approval. */
export async function stopDeveloping(runtime: Runtime, dir: string): Promise<void> {
  runtime.extensions.developing.end(dir);
  await runtime.refresh();
}
