import type { Hooks } from '../extensions/hooks.ts';
import type { Approve, Caller } from '../tools/call.ts';
import type { ToolCatalog } from '../tools/catalog.ts';
import type { Gate } from '../tools/gate.ts';
import type { Workspace } from '../workspace.ts';
import type { Engine } from './engine.ts';
import type { Briefing } from './system-prompt.ts';

export interface SessionOptions {
  workspace: Workspace;
  gate: Gate;
  catalog: Pick<ToolCatalog, 'list' | 'get'>;
  hooks: () => Hooks;
  engine: () => Promise<Engine>;
  /** Awaited before each run and each direct call. If it throws, they fail with its message. */
  ready: (occasion: 'prompt' | 'call') => Promise<void>;
  /** The configured model, used until `setModel` picks another. */
  model: () => string | undefined;
  readOnly: () => boolean;
  /** What the model is told, which may lag behind `readOnly`. The gate never does. */
  briefing?: () => Briefing | undefined;
  /** Absent when there is nobody to ask. */
  approve?: Approve;
  /** Awaited before each request to a model. If it throws, the run ends. */
  checkSpending?: (signal: AbortSignal) => Promise<void>;
  /** Allow rules beyond the configured ones. */
  grants?: string[];
  /** Who its model is to the gate, if not the main agent, and why it may not have a tool. */
  role?: Pick<Caller, 'name' | 'refusal'>;
  /** For each run. */
  maxTurns?: number;
}
