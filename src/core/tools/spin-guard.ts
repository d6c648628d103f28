import { oneLine } from '../system/text.ts';
import type { CallOutcome, ToolCall } from './call.ts';

export const DEFAULT_MAX_CONSECUTIVE_DENIALS = 3;
export const DEFAULT_MAX_IDENTICAL_TOOL_ERRORS = 3;
/** Generous, since polling and pressing a key again are repeats too. */
const MAX_REPEATS = 20;
const LONGEST_CYCLE = 4;

/** Equal only for an exact repeat: a model that varies its arguments is working on the problem. */
export function toolErrorKey(name: string, args: unknown): string {
  try {
    return JSON.stringify([name, args]);
  } catch {
    return name;
  }
}

export interface Spin {
  stopReason: 'repeated_denials' | 'repeated_errors' | 'repeated_calls';
  error: string;
}

/** Notices an agent that is getting nowhere. One guard watches one run. */
export class SpinGuard {
  private denials = 0;
  private failure: { key: string; count: number } | undefined;
  private recent: { key: string; content: string }[] = [];
  private repeats = 0;

  observe(call: ToolCall, outcome: CallOutcome): Spin | undefined {
    const circling = this.countRepeat(call, outcome);
    return this.countSetback(call, outcome) ?? circling;
  }

  private countRepeat(call: ToolCall, { status, content, images }: CallOutcome): Spin | undefined {
    if (status === 'cancelled') return undefined;
    const key = toolErrorKey(call.tool, call.arguments);
    const known = !images?.length && this.recent.some((seen) => seen.key === key && seen.content === content);
    this.recent = [{ key, content }, ...this.recent].slice(0, LONGEST_CYCLE);
    this.repeats = known ? this.repeats + 1 : 0;
    if (this.repeats < MAX_REPEATS) return undefined;
    return {
      stopReason: 'repeated_calls',
      error: `Stopped after ${this.repeats} calls in a row that repeated a recent one, with the same result. The last was to ${oneLine(call.tool)}. Send a message to go on.`,
    };
  }

  private countSetback(call: ToolCall, outcome: CallOutcome): Spin | undefined {
    switch (outcome.status) {
      case 'ok':
        this.denials = 0;
        this.failure = undefined;
        return undefined;
      case 'denied':
      case 'blocked':
        return this.countDenial(outcome);
      case 'error':
        return this.countFailure(call, outcome);
      case 'cancelled':
        return undefined;
    }
  }

  private countDenial({ content }: CallOutcome): Spin | undefined {
    if (++this.denials < DEFAULT_MAX_CONSECUTIVE_DENIALS) return undefined;
    return {
      stopReason: 'repeated_denials',
      error: `Stopped after ${this.denials} refused tool calls in a row. The last: ${oneLine(content, 500)}`,
    };
  }

  private countFailure(call: ToolCall, { content }: CallOutcome): Spin | undefined {
    const key = toolErrorKey(call.tool, call.arguments);
    const count = this.failure?.key === key ? this.failure.count + 1 : 1;
    this.failure = { key, count };
    this.denials = 0;
    if (count < DEFAULT_MAX_IDENTICAL_TOOL_ERRORS) return undefined;
    return {
      stopReason: 'repeated_errors',
      error: `Stopped after the same ${oneLine(call.tool)} call failed ${count} times in a row: ${oneLine(content, 500)}`,
    };
  }
}
