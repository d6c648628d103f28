import { v7 as uuidv7 } from 'uuid';
import type { JsonObject } from '../json.ts';
import type { Subscribe } from '../system/emitter.ts';
import { SerialQueue } from '../system/queue.ts';
import type { CallOutcome, ToolCall } from '../tools/call.ts';
import { type ModelChoice, RunFailure } from './engine.ts';
import { EventLog } from './event-log.ts';
import type { RunResult, SessionEvent } from './events.ts';
import { ExtensionEvents } from './extension-events.ts';
import { type Delivery, Inbox, type Letter } from './inbox.ts';
import { Run, type SessionParts } from './run.ts';
import type { SessionOptions } from './session-options.ts';
import { type DirectCallOptions, SessionTools } from './session-tools.ts';
import { addUsage, NO_USAGE } from './usage.ts';

export type { SessionOptions };

/** One conversation: a log of events, and the runs that add to it, one at a time. */
export class Session {
  readonly id = uuidv7();
  readonly onEvent: Subscribe<SessionEvent>;
  private readonly parts: SessionParts;
  private readonly runs = new SerialQueue();
  private readonly warnings = new Set<string>();
  private stopping = new AbortController();
  private inRun = false;
  private chosenModel: ModelChoice | undefined;

  constructor(options: SessionOptions) {
    const log = new EventLog();
    const extensionEvents = new ExtensionEvents(this.id, options.hooks);
    log.subscribe((event) => extensionEvents.apply(event));
    this.onEvent = log.subscribe;
    this.parts = {
      id: this.id,
      options,
      log,
      extensionEvents,
      inbox: new Inbox(options, log),
      tools: new SessionTools(options, log),
      model: () => this.chosenModel ?? { ref: options.model() },
    };
  }

  get events(): readonly SessionEvent[] {
    return this.parts.log.events;
  }

  /** Whether a run is under way or about to start. */
  get running(): boolean {
    return this.inRun || this.parts.inbox.waiting.size > 0;
  }

  get model(): string | undefined {
    return this.parts.model().ref;
  }

  /** Starts a run, after any that is under way. Never rejects. */
  prompt(text: string, from?: string): Promise<RunResult> {
    const letter = this.post(text, 'next_turn', from);
    return this.runs.run(() => this.run(letter));
  }

  /** Queues a message for the run under way. If no run takes it, it starts its own. */
  send(text: string, delivery: Delivery, from?: string): void {
    const letter = this.post(text, delivery, from);
    void this.runs.run(async () => this.parts.inbox.waiting.has(letter) && this.run(letter));
  }

  async idle(): Promise<void> {
    while (this.running) await this.runs.run(() => Promise.resolve());
  }

  /** Ends the run and every call. Queued messages are not sent: each comes back in a notice. */
  stop(): void {
    const stopped = this.stopping;
    this.stopping = new AbortController();
    stopped.abort(new RunFailure('stopped', 'Stopped.'));
  }

  record(event: SessionEvent): void {
    this.parts.log.record(event);
  }

  /** For a fault that lasts, and would otherwise be told at every prompt. */
  warnOnce(text: string): void {
    if (!this.warnings.has(text)) this.record({ type: 'notice', level: 'warn', text });
    this.warnings.add(text);
  }

  /** For this session only, from its next request on. */
  setModel(ref: string, thinking?: string): void {
    this.chosenModel = { ref, thinking };
    this.parts.extensionEvents.modelSelected(ref);
  }

  /** Limits the model to these tools, and returns the ones that it is now offered. */
  setActiveTools(names: string[]): string[] {
    return this.parts.tools.offer.limitTo(names);
  }

  /** A call by a person or an extension. It is shown like the model's, but the model never learns of it. */
  callTool(call: ToolCall, options: DirectCallOptions): Promise<CallOutcome> {
    const signal = AbortSignal.any([this.stopping.signal, ...(options.signal ? [options.signal] : [])]);
    return this.parts.tools.callDirectly(
      { ...call, id: this.parts.log.claimCallId(call.id) },
      options,
      signal,
    );
  }

  /** What an extension gets from `session/state`. */
  state(): JsonObject {
    const answers = this.events.filter((event) => event.type === 'message_end');
    const { ref, thinking } = this.parts.model();
    return {
      session_id: this.id,
      model: ref ?? null,
      thinking: thinking ?? null,
      running: this.running,
      read_only: this.parts.options.readOnly(),
      turn_count: answers.filter((answer) => !answer.incomplete).length,
      usage: answers.reduce((total, answer) => addUsage(total, answer.usage), NO_USAGE),
      active_tools: this.parts.tools.offer.shown().map((tool) => tool.name),
    };
  }

  private post(text: string, delivery: Delivery, from: string | undefined): Letter {
    const letter = { text, from, delivery, stopped: this.stopping.signal };
    this.parts.inbox.waiting.add(letter);
    return letter;
  }

  private async run(prompt: Letter): Promise<RunResult> {
    this.parts.inbox.waiting.delete(prompt);
    this.inRun = true;
    this.record({ type: 'run_start' });
    const result = await new Run(this.parts, prompt).result();
    this.inRun = false;
    this.record(result);
    return result;
  }
}
