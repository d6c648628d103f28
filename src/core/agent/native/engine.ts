import {
  type AgentLoopConfig,
  type AgentTool,
  runAgentLoop,
  type StreamFn,
} from '@earendil-works/pi-agent-core';
import {
  clampThinkingLevel,
  createAssistantMessageEventStream,
  normalizeContext,
  type ModelThinkingLevel,
} from '@earendil-works/pi-ai';
import type { ToolCall } from '../../tools/call.ts';
import type { ToolSpec } from '../../tools/tool.ts';
import { compact, type CompactionRequest } from '../compaction.ts';
import { contextForRequest } from '../context-hook.ts';
import { type Engine, type EngineRun, RunFailure } from '../engine.ts';
import type { Models, ResolvedModel } from '../models/models.ts';
import type { ModelRequest } from './attempt.ts';
import { piModel } from './catalog.ts';
import { piAnswer, piSystemMessage, toAnswer, toPiCall, toPiMessage } from './messages.ts';
import { send } from './send.ts';

const THINKING_LEVELS: ModelThinkingLevel[] = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

/**
 * pi checks and coerces arguments, and answers for unknown tools itself. That is the gate's job, so pi's
 * loop is shown every call as an empty call of this one tool, which makes the real one.
 */
const RELAY = 'relay';

export function nativeEngine(models: Models, { firstRetryDelayMs = 1000 } = {}): Engine {
  const loop = async (run: EngineRun): Promise<NativeLoop> =>
    new NativeLoop(run, models, firstRetryDelayMs, await chooseModel(run, models));
  return {
    run: async (run) => (await loop(run)).finish(),
    compact: async (run, instructions) => (await loop(run)).compact({ reason: 'manual', instructions }),
  };
}

interface Chosen {
  resolved: ResolvedModel;
  model: ModelRequest['model'];
  thinkingLevel: ModelThinkingLevel;
}

async function chooseModel(run: EngineRun, models: Models): Promise<Chosen> {
  const { ref, thinking } = run.model();
  const resolved = await models.resolve(ref);
  const asked = THINKING_LEVELS.find((level) => level === thinking);
  const model = await piModel(resolved, asked !== undefined && asked !== 'off');
  return { resolved, model, thinkingLevel: clampThinkingLevel(model, asked ?? 'medium') };
}

/** pi's agent loop, with the model, tools and context of each request taken afresh from the run. */
class NativeLoop {
  private offered: ToolSpec[] = [];
  private calls = new Map<string, ToolCall>();

  constructor(
    private readonly run: EngineRun,
    private readonly models: Models,
    private readonly firstRetryDelayMs: number,
    private chosen: Chosen,
  ) {}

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
    await runAgentLoop([], { messages: [] }, config, () => undefined, undefined, this.respond);
  }

  compact(why: Pick<CompactionRequest, 'reason' | 'instructions'>): Promise<void> {
    return compact(this.run, {
      ...why,
      contextWindow: this.chosen.model.contextWindow || undefined,
      ask: this.ask,
    });
  }

  private readonly ask: CompactionRequest['ask'] = async (system, text) => {
    const { run } = this;
    const { model, resolved } = this.chosen;
    const context = normalizeContext({
      messages: [piSystemMessage(system, []), toPiMessage({ role: 'user', text })],
    });
    const turn = { delta: () => undefined, responded: () => undefined };
    const { message, failure } = await send(
      { run, turn, model, context, reasoning: undefined },
      resolved,
      this.firstRetryDelayMs,
    );
    const answer = toAnswer(message, []);
    run.report({ type: 'usage', usage: answer.usage });
    if (failure) throw failure;
    if (!answer.text.trim()) throw new RunFailure('error', 'The model gave an empty summary.');
    return answer.text;
  };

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
    const history = (await contextForRequest(run)).map(toPiMessage);
    this.chosen = await chooseModel(run, this.models);
    // A model that the catalog does not know is taken at the user's word when they show it an image.
    if (run.conversation().some((message) => message.role === 'user' && message.images))
      this.chosen.model = { ...this.chosen.model, input: ['text', 'image'] };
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
    const turn = run.startTurn(resolved.ref, prepared.model.contextWindow || undefined);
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
    if (message.stopReason === 'length')
      throw new RunFailure(
        'length',
        "The answer was cut off at the model's output limit. Ask it to go on, in smaller steps.",
      );
    if (!answer.text.trim() && answer.toolCalls.length === 0)
      throw new RunFailure('error', 'The model gave an empty answer. Send a message to try again.');
    return calls;
  }
}
