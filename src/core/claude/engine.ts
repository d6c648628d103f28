import { canCompact, compact, type CompactionRequest, isNearlyFull } from '../agent/compaction.ts';
import type { Message } from '../agent/conversation.ts';
import { ContextOverflow, type Engine, type EngineRun, RunFailure } from '../agent/engine.ts';
import type { Environment } from '../system/child.ts';
import { claudeModel, claudeModelId, inactiveHooks } from './choice.ts';
import { toOpening } from './messages.ts';
import { type Ending, runSession, type SessionOptions } from './session.ts';

const MAX_ATTEMPTS = 3;
const BROKEN_OFF = "The model's answer broke off.";

/**
 * Runs the user's own `claude`. Berth's conversation is the only one: each process is started from it, and is
 * replaced between two turns if anything but its own work has changed that, the model or the tools.
 */
export class ClaudeEngine implements Engine {
  /** By model. Claude Code tells one only after an answer. */
  private readonly contextWindows = new Map<string | undefined, number>();
  private readonly warnedSessions = new Set<string>();

  constructor(
    private readonly env: Environment,
    private readonly startLimitMs = 60_000,
  ) {}

  async run(run: EngineRun): Promise<void> {
    this.warnOfInactiveHooks(run);
    let attempt = 1;
    let justCompacted = false;
    for (;;) {
      await run.takeSteering();
      if (!justCompacted && this.isFull(run)) await this.compactIfAllowed(run);
      const before = run.conversation().length;
      const ending = await this.converse(run).catch((error: unknown) => {
        const wentOn = run.conversation().length > before;
        if (
          !(error instanceof ContextOverflow) ||
          (justCompacted && !wentOn) ||
          !canCompact(run.conversation())
        )
          throw error;
        return 'overflowed' as const;
      });
      if (ending === 'answered') return;
      justCompacted = ending === 'overflowed';
      if (justCompacted) await this.summarize(run, { reason: 'overflow' });
      if (run.conversation().length !== before) attempt = 1;
      if (ending !== 'broken off') continue;
      if (++attempt > MAX_ATTEMPTS)
        throw new RunFailure('error', `${BROKEN_OFF} Send a message to try again.`);
      run.report({ type: 'retry', attempt, maxAttempts: MAX_ATTEMPTS, delayMs: 0, error: BROKEN_OFF });
    }
  }

  compact(run: EngineRun, instructions: string | undefined): Promise<void> {
    return this.summarize(run, { reason: 'manual', instructions });
  }

  private async converse(run: EngineRun): Promise<Ending> {
    const setup = (): string => JSON.stringify([run.model(), run.tools()]);
    const atStart = setup();
    const wasFull = this.isFull(run);
    const common = this.sessionOptions(run, run.conversation());
    return runSession({
      ...common,
      systemPrompt: run.systemPrompt,
      tools: run.tools(),
      maxTurns: run.turnsLeft(),
      startTurn: () =>
        run.startTurn(claudeModel(common.model), this.contextWindows.get(claudeModel(common.model))),
      isCurrent: async (lastText) => {
        run.turnsLeft();
        await run.checkSpending();
        const rewritten = run.conversation().findLast(({ role }) => role === 'assistant')?.text !== lastText;
        const steered = (await run.takeSteering()).length > 0;
        return !steered && !rewritten && setup() === atStart && (wasFull || !this.isFull(run));
      },
    });
  }

  private isFull(run: EngineRun): boolean {
    return (
      canCompact(run.conversation()) &&
      isNearlyFull(run.contextTokens(), this.contextWindows.get(run.model().ref))
    );
  }

  /** There is room left, so a refusal or a failure need not end the run. */
  private async compactIfAllowed(run: EngineRun): Promise<void> {
    await this.summarize(run, { reason: 'threshold' }).catch((error: unknown) => {
      if (run.signal.aborted || !(error instanceof RunFailure)) throw error;
      run.report({
        type: 'notice',
        level: 'warn',
        text: `The conversation was not compacted. ${error.message}`,
      });
    });
  }

  private summarize(run: EngineRun, why: Pick<CompactionRequest, 'reason' | 'instructions'>): Promise<void> {
    const ask: CompactionRequest['ask'] = async (systemPrompt, text) => {
      let summary = '';
      const ending = await runSession({
        ...this.sessionOptions(run, [{ role: 'user', text }]),
        systemPrompt,
        tools: [],
        maxTurns: 1,
        isCurrent: () => Promise.resolve(true),
        startTurn: () => ({
          delta: () => undefined,
          responded: () => undefined,
          end: (answer) => {
            summary = answer.text;
            run.report({ type: 'usage', usage: answer.usage });
            return Promise.resolve([]);
          },
        }),
      });
      if (ending !== 'answered') throw new RunFailure('error', BROKEN_OFF);
      return summary;
    };
    return compact(run, { ...why, contextWindow: this.contextWindows.get(run.model().ref), ask });
  }

  private sessionOptions(
    run: EngineRun,
    messages: readonly Message[],
  ): Omit<SessionOptions, 'systemPrompt' | 'tools' | 'maxTurns' | 'startTurn' | 'isCurrent'> {
    const { ref, thinking } = run.model();
    const model = claudeModelId(ref);
    if (model === undefined) throw new RunFailure('error', `Claude Code cannot run ${ref}.`);
    const { env, startLimitMs } = this;
    const onContextWindow = (tokens: number): void => void this.contextWindows.set(ref, tokens);
    return { ...toOpening(messages), run, env, model, thinking, startLimitMs, onContextWindow };
  }

  /** Such a hook may be what keeps something from the model, so its absence is not left to be discovered. */
  private warnOfInactiveHooks(run: EngineRun): void {
    const hooks = inactiveHooks(run.model().ref).filter((hook) => run.hooks().hasHook(hook));
    if (hooks.length === 0 || this.warnedSessions.has(run.sessionId)) return;
    this.warnedSessions.add(run.sessionId);
    const text = `These hooks of your extensions are inactive on Claude Code: ${hooks.join(', ')}.`;
    run.report({ type: 'notice', level: 'warn', text });
  }
}
