import { randomUUID } from 'node:crypto';
import { isJsonObject } from '../json.ts';
import type { Context, Tier } from './protocol.ts';
import { ErrorCode, RpcError } from './rpc-error.ts';

/** What a token was sent with. A `nested_hook` is one that another extension's hook led to. */
export type Occasion = Tier | 'hook' | 'nested_hook';

/** The tokens that one extension may present. They are random, so none can be made from another. */
export type Epoch = Readonly<Record<Occasion, string>>;

const OCCASIONS: readonly Occasion[] = ['event', 'command', 'hook', 'nested_hook'];

export function newEpoch(): Epoch {
  return { event: randomUUID(), command: randomUUID(), hook: randomUUID(), nested_hook: randomUUID() };
}

export function contextFor(epoch: Epoch, occasion: Occasion): Context {
  return { token: epoch[occasion], tier: occasion === 'event' ? 'event' : 'command' };
}

/** The occasion of the context in `params`. Throws unless `epoch` issued that token, with that tier. */
export function validateContext(params: unknown, epoch: Epoch): Occasion {
  const { token, tier } = isJsonObject(params) && isJsonObject(params.context) ? params.context : {};
  const occasion = OCCASIONS.find((candidate) => epoch[candidate] === token);
  if (occasion && contextFor(epoch, occasion).tier === tier) return occasion;
  throw new RpcError(
    ErrorCode.ContextViolation,
    'This needs a context that was given to this extension since it was last loaded.',
  );
}

/** An observer that changed the session would set off the events that it observes. */
export function validateCommandContext(params: unknown, currentEpoch: Epoch): void {
  if (validateContext(params, currentEpoch) === 'event') {
    throw new RpcError(ErrorCode.ContextViolation, "This needs a command's context, not an event's.");
  }
}

/**
 * The extensions whose hooks an `exec/run` leaves out, given the lineage of `ext`'s open hooks. Each nested
 * request leaves out more than the last, so guards that run commands cannot call each other without end.
 */
export function skippedByExec(ext: string, occasion: Occasion, lineage: readonly string[]): string[] {
  if (lineage.length > 0) return [...new Set(lineage)];
  // Its hook has ended. To honour the old lineage would let a saved token slip past those guards for good.
  if (occasion === 'nested_hook') {
    throw new RpcError(ErrorCode.ContextViolation, 'The hook that this context came with has ended.');
  }
  return occasion === 'hook' ? [ext] : [];
}
