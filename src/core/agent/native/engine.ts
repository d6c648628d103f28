import {
  type AgentLoopConfig,
  type AgentTool,
  runAgentLoop,
  type StreamFn,
} from '@earendil-works/pi-agent-core';
import { createAssistantMessageEventStream } from '@earendil-works/pi-ai';
import type { ToolCall } from '../../tools/call.ts';
import type { ToolSpec } from '../../tools/tool.ts';
import type { Compactor } from '../compactor.ts';
import { contextForRequest } from '../context-hook.ts';
import { ContextOverflow, type Engine, type EngineRun, RunFailure } from '../engine.ts';
import { callAsTextWarning } from '../models/call-as-text.ts';
import type { Models } from '../models/models.ts';
import type { ModelRequest } from './attempt.ts';
import { chooseModel, type Chosen } from './chosen.ts';
import { nativeCompactor } from './compactor.ts';
import { piAnswer, piSystemMessage, toAnswer, toPiCall, toPiMessage } from './messages.ts';
import { send } from './send.ts';
import { filledWindow } from './small-window.ts';

const ABOUT_IMAGES = /image|vision|multi-?modal/i;

/**
 * pi checks and coerces arguments, and answers for unknown tools itself. That is the gate's job, so pi's
 * loop is shown every call as an empty call of this one tool, which makes the real one.
 */
const RELAY = 'relay';

export function nativeEngine(models: Models, { firstRetryDelayMs = 1000 } = {}): Engine {
  return {
    run: async (run) =>
      new NativeLoop(run, models, firstRetryDelayMs, await chooseModel(run, models)).finish(),
    compact: async (run, instructions) =>
      nativeCompactor(run, firstRetryDelayMs).compact(await chooseModel(run, models), 'manual', instructions),
  };
}

/** pi's agent loop, with the model, tools and context of each request taken afresh from the run. */
class NativeLoop {
  private offered: ToolSpec[] = [];
  private calls = new Map<string, ToolCall>();
  private refusedImages = false;
  private readonly compactor: Compactor<Chosen>;

  constructor(
    private readonly run: EngineRun,
    private readonly models: Models,
    private readonly firstRetryDelayMs: number,
    private chosen: Chosen,
  ) {
    this.compactor = nativeCompactor(run, firstRetryDelayMs);
  }

  async finish(): Promise<void> {
    const { run } = this;
    const config: AgentLoopConfig = {
      model: this.chosen.model,
      convertToLlm: (messages) => messages,
      prepareRequest: this.prepareRequest,
      getSteeringMessages: async () =>
        (await run.takeSteering()).map((text) => toPiMessage({ role: 'user', text })),
    };
    // pi gets no signal, or it would answer stopped calls itself and leave them out of the log.
    await runAgentLoop([], { messages: [] }, config, () => undefined, undefined, this.respond).catch(
      async (failure: unknown) => {
        await this.recover(failure);
        await this.finish();
      },
    );
  }

  /** Throws `failure` unless there is a way round it. */
  private async recover(failure: unknown): Promise<void> {
    if (failure instanceof ContextOverflow) return this.compactor.after(failure, this.chosen);
    const refusal =
      failure instanceof RunFailure && failure.stopReason === 'error' && ABOUT_IMAGES.test(failure.message);
    if (!refusal || !this.showsImages()) throw failure;
    this.refusedImages = true;
    this.run.report({
      type: 'notice',
      level: 'warn',
      text: `Trying again without images. ${failure.message}`,
    });
  }

  /** A model that the catalog does not know is taken to see images once the user shows it one. */
  private showsImages(): boolean {
    return (
      !this.refusedImages &&
      this.run.conversation().some((message) => message.role === 'user' && message.images)
    );
  }

  private readonly relay: AgentTool = {
    name: RELAY,
    label: RELAY,
    description: '',
    parameters: { type: 'object' },
    execute: async (id) => {
      const call = this.calls.get(id);
      if (call) await this.run.callTool(call);
      return { content: [], details: undefined };
    },
  };

  private readonly prepareRequest: AgentLoopConfig['prepareRequest'] = async () => {
    const { run } = this;
    run.signal.throwIfAborted();
    this.chosen = await chooseModel(run, this.models, this.showsImages());
    await this.compactor.ifNearlyFull(this.chosen);
    await run.checkSpending();
    const history = (await contextForRequest(run)).map(toPiMessage);
    this.offered = run.tools();
    const messages = [piSystemMessage(run.systemPrompt, this.offered), ...history];
    const { model, thinkingLevel } = this.chosen;
    return { model, thinkingLevel, context: { messages, tools: [this.relay] } };
  };

  private readonly respond: StreamFn = async (model, context, options) => {
    const calls = await this.takeTurn({ model, context, reasoning: options?.reasoning });
    this.calls = new Map(calls.map((call) => [call.id, call]));
    const stream = createAssistantMessageEventStream();
    stream.end(piAnswer(calls.map(({ id }) => toPiCall({ id, tool: RELAY, arguments: {} }))));
    return stream;
  };

  /** The calls that the model made. Throws unless its answer is whole. */
  private async takeTurn(prepared: Omit<ModelRequest, 'run' | 'turn'>): Promise<ToolCall[]> {
    const { run } = this;
    const { resolved } = this.chosen;
    const turn = run.startTurn(resolved.ref, this.chosen.contextWindow);
    const request = { ...prepared, run, turn };
    const { message, failure } = await send(request, resolved, this.firstRetryDelayMs).catch(
      async (error: unknown) => {
        await turn.end(toAnswer({ ...piAnswer([]), stopReason: 'error' }, []));
        throw error;
      },
    );

    const answer = toAnswer(message, this.offered);
    const calls = await turn.end(answer);
    if (failure) throw failure;
    this.compactor.answered(answer.usage.input, this.chosen);
    if (message.stopReason === 'length')
      throw new RunFailure(
        'length',
        filledWindow(message, this.chosen.contextWindow)
          ? "The answer filled the model's context window. Ask it to go on, or give it a larger window."
          : "The answer was cut off at the model's output limit. Ask it to go on, in smaller steps.",
      );
    if (!answer.text.trim() && answer.toolCalls.length === 0)
      throw new RunFailure('error', 'The model gave an empty answer. Send a message to try again.');
    const warning = calls.length === 0 && callAsTextWarning(answer.text, this.offered);
    if (warning) run.report({ type: 'notice', level: 'warn', text: warning });
    return calls;
  }
}
