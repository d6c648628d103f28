import type { JsonObject } from '../json.ts';

export type ToolSource = { kind: 'builtin' } | { kind: 'extension'; name: string };

/** What a model, a person or another agent is told about a tool. */
export interface ToolSpec {
  /** Bare for a built-in tool, else `<owner>.<tool>`. */
  readonly name: string;
  readonly description: string;
  /** The JSON Schema of the arguments. */
  readonly parameters: JsonObject;
  readonly source: ToolSource;
  readonly deferred: boolean;
  /** Known to change nothing, so a read-only agent may have it. */
  readonly readOnly: boolean;
}

export interface Tool extends ToolSpec {
  /** Works out what a call with these valid arguments would do, and changes nothing. Only the gate calls it. */
  prepare(args: JsonObject, cwd: string): PreparedCall | Promise<PreparedCall>;
}

export interface PreparedCall {
  effect: Effect;
  execute(execution: Execution): Promise<ToolResult>;
}

/** What a call would touch: permission is decided on this. Paths are absolute, with links resolved. */
export type Effect =
  | { kind: 'read'; path: string }
  | { kind: 'write'; path: string; diff: string }
  | { kind: 'command'; command: string; cwd: string }
  | { kind: 'unknown' };

export interface Execution {
  callId: string;
  signal: AbortSignal;
  progress(update: ToolProgress): void;
}

export interface ToolProgress {
  message?: string;
  /** From 0 to 1. */
  progress?: number;
  details?: unknown;
}

export interface ToolResult {
  content: string;
  isError: boolean;
  /** For a frontend or a program; never shown to the model. */
  details?: unknown;
}
