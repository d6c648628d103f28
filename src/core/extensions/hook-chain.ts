import type { HookPass } from '../authoring/tap.ts';
import type { JsonObject } from '../json.ts';
import type { HostDelegate } from './delegate.ts';
import type { Extension } from './extension.ts';
import { type CatalogEntry, foldHookChain, guardToolCallModify, type HookStep } from './hook-policy.ts';
import { hookStep, takesHook } from './hook-step.ts';
import type { EventName, FoldedHook, HookInputs, Hooks, HookType } from './hooks.ts';
import type { HookOutcome } from './protocol.ts';

/** A guard that may not run, such as one that awaits approval. */
export interface AbsentGuard {
  name: string;
  hooks: HookType[];
  why: string;
}

export interface Lineup {
  /** In load order. Replaced, never changed in place, since a chain may be walking it. */
  extensions: readonly Extension[];
  absentGuards: readonly AbsentGuard[];
  delegate?: Pick<HostDelegate, 'tap'>;
}

/** Hooks and events over a host's extensions. */
export class HookChain implements Hooks {
  constructor(
    protected readonly lineup: Lineup,
    /** The extensions whose own hooks led here, and which are therefore not asked. */
    private readonly lineage: readonly string[] = [],
  ) {}

  hasHook(hook: HookType): boolean {
    return this.absences(hook).length > 0 || this.members().some((extension) => takesHook(extension, hook));
  }

  runHook<H extends Exclude<HookType, 'tool_call'>>(
    hook: H,
    input: HookInputs[H],
    signal?: AbortSignal,
  ): Promise<FoldedHook<HookInputs[H]>> {
    return this.run(hook, input, signal);
  }

  runToolCallHook(
    tool: CatalogEntry,
    args: JsonObject,
    signal?: AbortSignal,
  ): Promise<FoldedHook<HookInputs['tool_call']>> {
    return this.run('tool_call', { tool: tool.name, arguments: args }, signal, (extension, outcome) => {
      const allowed = guardToolCallModify(extension.name, tool, outcome);
      if (allowed !== outcome) {
        const rule = 'an extension may change only the arguments of its own tools';
        extension.log('warn', `Ignored a change to a call of ${tool.name}: ${rule}.`);
      }
      return allowed;
    });
  }

  async beforeAgentStart(systemPrompt: string, signal?: AbortSignal): Promise<string> {
    const folded = await this.runHook('before_agent_start', { system_prompt: systemPrompt }, signal);
    return folded.kind === 'proceed' ? folded.value.system_prompt : systemPrompt;
  }

  hasSubscriber(event: EventName): boolean {
    return this.lineup.extensions.some(({ connection }) => connection?.registry.subscriptions.has(event));
  }

  dispatchEvent(event: EventName, payload: JsonObject): void {
    for (const { connection } of this.lineup.extensions) connection?.emit(event, payload);
  }

  private async run<H extends HookType>(
    hook: H,
    input: HookInputs[H],
    signal?: AbortSignal,
    vet = (_: Extension, outcome: HookOutcome): HookOutcome => outcome,
  ): Promise<FoldedHook<HookInputs[H]>> {
    // Absent guards come first, so that no other asks the user about a call that cannot run.
    const steps: HookPass['steps'] = this.absences(hook);
    let folded = foldHookChain(hook, input, steps);
    const tap = this.lineup.delegate?.tap;
    for (const extension of this.members()) {
      if (folded.kind === 'blocked') break;
      const began = tap && performance.now();
      const step = await hookStep(extension, { hook, input: folded.value, lineage: this.lineage, signal });
      if (step?.kind === 'replied') step.outcome = vet(extension, step.outcome);
      if (step) folded = foldHookChain(hook, folded.value, [step]);
      if (step && began) steps.push({ ...step, ms: performance.now() - began });
    }
    tap?.hookPass({ hook, input, steps, result: folded });
    return folded;
  }

  private members(): Extension[] {
    return this.lineup.extensions.filter(({ name }) => !this.lineage.includes(name));
  }

  private absences(hook: HookType): HookStep[] {
    return this.lineup.absentGuards
      .filter(({ hooks }) => hooks.includes(hook))
      .map(({ name, why }) => ({ kind: 'failed', extension: name, cause: why }));
  }
}
