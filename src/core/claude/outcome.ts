import type { StopReason } from '../agent/events.ts';
import { oneLine } from '../system/text.ts';

export type Outcome =
  | { stopReason: 'done'; error: null }
  | { stopReason: Exclude<StopReason, 'done'>; error: string };

export interface SessionFacts {
  /** Berth ended the session itself, for this reason. */
  terminal: Outcome | null;
  bridgeDown: boolean;
  /** The calls that the model made, less those that Claude Code refused. */
  attempted: number;
  served: number;
  timedOut: boolean;
  /** What Claude Code said of an error, which it may still call a success. */
  reported?: string;
  subtype: string | null | undefined;
}

const failed = (error: string): Outcome => ({ stopReason: 'error', error });

export function classifySubtype(subtype: string | null | undefined): Outcome {
  switch (subtype) {
    case 'success':
      return { stopReason: 'done', error: null };
    case 'error_max_turns':
      return { stopReason: 'max_turns', error: 'Claude Code stopped at the limit of turns, with work left.' };
    case 'error_max_budget_usd':
      return failed('Claude Code stopped at the limit of its budget.');
    default:
      return failed(
        subtype ? `Claude Code failed (${oneLine(subtype)}).` : 'Claude Code ended without a result.',
      );
  }
}

/** A model whose tools are broken still writes a polite answer, so Claude Code's own verdict comes last. */
export function resolveSessionError(facts: SessionFacts): Outcome {
  if (facts.terminal) return facts.terminal;
  if (facts.bridgeDown || facts.attempted > facts.served)
    return failed("Claude Code could not reach Berth's tools. Send a message to try again.");
  if (facts.timedOut)
    return failed('Claude Code did not start in time. Check that "claude" works in a terminal.');
  const outcome = classifySubtype(facts.subtype);
  return facts.reported && outcome.stopReason !== 'max_turns' ? failed(facts.reported) : outcome;
}
