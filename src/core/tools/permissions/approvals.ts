import type { Verdict } from '../../audit/permit.ts';
import { unlessAborted } from '../../system/abort.ts';
import { safeErrorText } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import { SerialQueue } from '../../system/queue.ts';
import type { ApprovalRequest, Caller } from '../call.ts';
import type { Question } from './decide.ts';

export type Consent =
  /** `notice` is something that the user has to hear of. */
  Verdict & ({ granted: true; notice?: string } | { granted: false; message: string });

export interface Petition {
  caller: Caller;
  signal: AbortSignal;
  call: Pick<ApprovalRequest, 'callId' | 'tool' | 'arguments' | 'effect'>;
  /** What there is to ask under the rules as they are now. */
  question: () => Question | undefined;
  /** Why there is nothing to ask. */
  permit: () => Verdict;
}

/** Puts a caller's questions one at a time, so that a rule granted for one settles those behind it. */
export class Approvals {
  private readonly queues = new WeakMap<Caller['grants'], SerialQueue>();

  constructor(private readonly options: { saveRules(rules: string[]): Promise<void>; log: Log }) {}

  /** Rejects when the signal aborts. */
  async obtain(petition: Petition): Promise<Consent> {
    if (!petition.question()) return { granted: true, ...petition.permit() };
    const { caller, signal } = petition;
    const queue = this.queues.get(caller.grants) ?? new SerialQueue();
    this.queues.set(caller.grants, queue);
    return unlessAborted(
      queue.run(() => this.ask(petition)),
      signal,
    );
  }

  private async ask(petition: Petition): Promise<Consent> {
    const { caller, signal, call } = petition;
    signal.throwIfAborted();
    const question = petition.question();
    if (!question) return { granted: true, ...petition.permit() };
    if (!caller.approve)
      return { granted: false, by: 'Berth', why: 'nobody to ask', message: nobodyToAsk(call.tool, question) };

    const { rules, warning } = question;
    const answer = await caller.approve({ ...call, caller: caller.name, rules, warning }, signal);
    if (answer.decision === 'deny') {
      const message = answer.reason
        ? `The user denied this call: ${answer.reason}`
        : 'The user denied this call.';
      return { granted: false, by: 'user', why: 'denied by the user', message };
    }
    if (answer.decision !== 'once') for (const rule of rules) caller.grants.add(rule);
    const notice = answer.decision === 'always' && rules.length > 0 ? await this.save(rules) : undefined;
    return { granted: true, by: answer.by ?? 'user', why: `approved: ${answer.decision}`, notice };
  }

  private async save(rules: string[]): Promise<string | undefined> {
    try {
      await this.options.saveRules(rules);
      return undefined;
    } catch (error) {
      const notice = `Could not save ${rules.join(' and ')}, so it holds for this session only: ${safeErrorText(error)}`;
      this.options.log('error', notice);
      return notice;
    }
  }
}

function nobodyToAsk(tool: string, question: Question): string {
  const parts = [
    `This ${tool} call needs approval, and there is nobody to ask.`,
    question.warning,
    remedy(question),
  ];
  return parts.filter(Boolean).join(' ');
}

function remedy({ rules, sweepingRule }: Question): string {
  if (rules.length > 0) {
    const named = `${rules.length > 1 ? 'rules' : 'rule'} ${rules.map((rule) => `\`${rule}\``).join(' and ')}`;
    return `The ${named} would allow it, given with --allow or under permissions.allow in config.json.`;
  }
  return sweepingRule
    ? `No narrow rule can allow it. The rule \`${sweepingRule}\` would, along with every other command.`
    : 'No rule can allow it.';
}
