import type { Hooks } from '../extensions/hooks.ts';
import { isJsonObject, type JsonObject } from '../json.ts';
import { safeErrorText } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import { didYouMean } from '../system/suggest.ts';
import { oneLine } from '../system/text.ts';
import type { Workspace } from '../workspace.ts';
import type { CallOptions, CallOutcome, CallStatus, ToolCall } from './call.ts';
import type { ToolCatalog } from './catalog.ts';
import { blockedBy, execute, screenResult, thrownResult } from './execute.ts';
import { Approvals, type Consent } from './permissions/approvals.ts';
import { denyingRule, questionFor } from './permissions/decide.ts';
import { isSecret, locate } from './permissions/places.ts';
import { parseRules } from './permissions/rules.ts';
import { capResult } from './size-cap.ts';
import type { PreparedCall, Tool } from './tool.ts';
import { argumentsProblem } from './validate.ts';

export interface GateOptions {
  workspace: Workspace;
  catalog: ToolCatalog;
  hooks: () => Hooks;
  permissions: () => { allow: readonly string[]; deny: readonly string[] };
  saveRules(rules: string[]): Promise<void>;
  /** Adds to how an approved call is run, such as by recording what it changes. */
  surround?: (tool: Tool, call: PreparedCall) => PreparedCall;
  berthHome: string;
  /** Where the whole of a result that was too long to show is kept. */
  resultsFolder: string;
  /** Places outside the workspace that are read as freely as it is, such as skills. */
  readable?: () => readonly string[];
  log: Log;
}

/** `why` is for the record, so it never quotes arguments or output. */
type Ruling = CallOutcome & { why: string };

/** The one way to run a tool, whoever asks. */
export class Gate {
  private readonly approvals: Approvals;

  constructor(private readonly options: GateOptions) {
    this.approvals = new Approvals(options);
  }

  /** Never rejects: whatever goes wrong is in the outcome. */
  async call(call: ToolCall, options: CallOptions): Promise<CallOutcome> {
    const started = performance.now();
    const { why, ...outcome } = await this.pass(call, options).catch((error: unknown) =>
      options.signal.aborted
        ? refusal('cancelled', 'stopped', 'The call was cancelled.')
        : refusal('error', 'failed in the gate', safeErrorText(error)),
    );
    const content = await capResult(outcome.content, this.options.resultsFolder);
    const record = `${options.caller.name} called ${oneLine(call.tool)}: ${outcome.status} (${why})`;
    this.options.log('info', `${record} in ${Math.round(performance.now() - started)} ms`);
    return { ...outcome, content };
  }

  private async pass(call: ToolCall, options: CallOptions): Promise<Ruling> {
    const { caller, signal, cwd = this.options.workspace.cwd, hooks = this.options.hooks() } = options;
    signal.throwIfAborted();

    const tool = this.options.catalog.get(call.tool);
    if (!tool) return this.unknownTool(call.tool);
    const withheld = caller.refusal?.(tool.name);
    if (withheld) return refusal('denied', 'not for this caller', withheld);
    if (caller.readOnly && !tool.readOnly) {
      return refusal('denied', 'read-only', `${tool.name} can make changes, and this session is read-only.`);
    }
    const given = call.arguments ?? {};
    if (!isJsonObject(given)) {
      return refusal('error', 'invalid arguments', `The arguments of ${tool.name} must be a JSON object.`);
    }
    const refused = this.checkArguments(tool, given) ?? this.checkDenyRules(tool, given);
    if (refused) return refused;

    const hooked = await hooks.runToolCallHook(tool, given, signal);
    if (hooked.kind === 'blocked') return { ...blockedBy(hooked), why: `blocked by ${hooked.extension}` };
    const args = hooked.value.arguments;
    const refusedNow = args !== given && (this.checkArguments(tool, args) ?? this.checkDenyRules(tool, args));
    if (refusedNow) return { ...refusedNow, content: `After a hook changed the call: ${refusedNow.content}` };

    const screening = { tool: tool.name, args, hooks, signal };
    let prepared: PreparedCall;
    try {
      prepared = await tool.prepare(args, cwd);
    } catch (error) {
      return { ...(await screenResult(thrownResult(error), screening)), why: 'could not be prepared' };
    }

    const consent = await this.approve({ ...call, arguments: args }, prepared, options);
    if (!consent.granted) return refusal('denied', consent.why, consent.message);
    signal.throwIfAborted();

    const result = await execute(this.options.surround?.(tool, prepared) ?? prepared, hooks, {
      callId: call.id,
      caller,
      signal,
      progress: (update) => options.onProgress?.(update),
      isSecret: (path) => isSecret(path, this.options.berthHome),
    });
    const outcome = await screenResult(result, screening);
    const content = consent.notice ? `${outcome.content}\n\n[${consent.notice}]` : outcome.content;
    return {
      ...outcome,
      content,
      why: consent.why + (outcome.status === 'blocked' ? '; result withheld' : ''),
    };
  }

  private unknownTool(name: string): Ruling {
    const names = this.options.catalog.list().map((tool) => tool.name);
    const near = didYouMean(name, names) ?? names.find((candidate) => candidate.endsWith(`.${name}`));
    const hint = near ? ` Did you mean ${near}?` : '';
    return refusal('error', 'unknown tool', `There is no tool called ${oneLine(name)}.${hint}`);
  }

  private checkArguments(tool: Tool, args: JsonObject): Ruling | undefined {
    const problem = argumentsProblem(tool, args);
    return problem ? refusal('error', 'invalid arguments', problem) : undefined;
  }

  private checkDenyRules({ name }: Tool, { command }: JsonObject): Ruling | undefined {
    const line = name === 'bash' && typeof command === 'string' ? command : undefined;
    const rule = denyingRule(parseRules(this.options.permissions().deny), name, line);
    return rule && refusal('denied', `deny rule ${rule.text}`, `The rule \`${rule.text}\` denies this call.`);
  }

  private async approve(
    { id, tool, arguments: args }: ToolCall & { arguments: JsonObject },
    { effect, doomed }: PreparedCall,
    { caller, signal }: CallOptions,
  ): Promise<Consent> {
    const action = { tool, effect, doomed, place: await locate(effect, this.options) };
    signal.throwIfAborted();
    return this.approvals.obtain({
      caller,
      signal,
      call: { callId: id, tool, arguments: args, effect },
      question: () => {
        const { allow, deny } = this.options.permissions();
        return questionFor(action, {
          allow: parseRules([...allow, ...caller.grants]),
          deny: parseRules(deny),
        });
      },
    });
  }
}

function refusal(status: CallStatus, why: string, content: string): Ruling {
  return { status, why, content };
}
