import { randomUUID } from 'node:crypto';
import type { SessionEvent } from '../agent/events.ts';
import type { Delivery } from '../agent/inbox.ts';
import type { Attachment, Prompt } from '../agent/prompt.ts';
import type { Session } from '../agent/session.ts';
import { safeErrorText } from '../system/errors.ts';
import { SerialQueue } from '../system/queue.ts';
import type { Image } from '../tools/tool.ts';
import { type Enclosure, enclosuresOf, type Outgoing, withEnclosures } from './draft.ts';
import { mentionsIn, parseLine } from './syntax.ts';

interface Entry extends Outgoing {
  enclosures: readonly Enclosure[];
  cancel: AbortController;
  /** Set once the session has it. */
  letter?: { session: Session; id: string };
}

export interface OutboxOptions {
  session: () => Session;
  interpret: (text: string, signal: AbortSignal) => Promise<Prompt | undefined>;
  /** Awaited before a prompt goes to the session. If it throws, the prompt comes back. */
  beforeSend: () => Promise<void>;
  giveBack: (text: string, why?: string) => void;
  changed: () => void;
}

/** Holds what the user has written until it is in the conversation, and gives back whatever does not get there. */
export class Outbox {
  enclosures: readonly Enclosure[] = [];
  private readonly entries = new Set<Entry>();
  private readonly deliveries = new SerialQueue();
  /** By id. A rewind names a prompt that the session no longer has. */
  private prompts = new Map<string, Prompt>();

  constructor(private readonly options: OutboxOptions) {}

  get outgoing(): Outgoing[] {
    // A shell command is shown as its call.
    const own = [...this.entries].filter(({ text }) => parseLine(text).kind !== 'shell');
    const others = this.options.session().waiting.filter(({ from }) => from);
    return [...own, ...others].map(({ id, text, delivery, from }) => ({ id, text, delivery, from }));
  }

  enclose(content: { image: Image } | { attachment: Attachment }): void {
    this.setEnclosures([...this.enclosures, { ...content, id: randomUUID() }]);
  }

  removeEnclosure(id: string): void {
    this.setEnclosures(this.enclosures.filter((enclosure) => enclosure.id !== id));
  }

  /** Never rejects. */
  async send(text: string, delivery: Delivery): Promise<void> {
    const entry: Entry = { id: randomUUID(), text, delivery, enclosures: [], cancel: new AbortController() };
    const deliver = (): Promise<void> =>
      this.deliver(entry).catch((error: unknown) => this.giveBack(entry, safeErrorText(error)));
    this.entries.add(entry);
    this.options.changed();
    if (parseLine(text).kind !== 'prompt') return deliver();
    this.takeEnclosures(entry);
    // A prompt whose files take a while to read is not overtaken by the next.
    return this.deliveries.run(deliver);
  }

  withdraw(id: string): void {
    const entry = [...this.entries].find((candidate) => candidate.id === id);
    if (!entry) this.options.session().withdraw(id);
    else if (!entry.letter || entry.letter.session.withdraw(entry.letter.id)) this.giveBack(entry);
  }

  /** For Stop. Each comes back in front of the draft, so the last goes first. */
  withdrawAll(): void {
    for (const { id } of [...this.entries].reverse()) this.withdraw(id);
  }

  /** What was written for the last session comes back, but for a command such as `/new` that ended it. */
  enterSession(): void {
    this.rememberPrompts();
    for (const entry of [...this.entries].reverse()) {
      if (entry.letter || parseLine(entry.text).kind === 'prompt') this.giveBack(entry);
    }
  }

  /** Takes each event of the current session. */
  observe(event: SessionEvent): void {
    if (event.type === 'user_message') this.prompts.set(event.id, event);
    if (event.type === 'reload') this.rememberPrompts();
    if (event.type === 'rewind') this.rewound(event.to);
    for (const entry of this.entries) {
      const { letter } = entry;
      if (event.type === 'user_message' && event.id === letter?.id) this.remove(entry);
      // A hook turned it away, or the run failed before it got in.
      if (event.type === 'result' && letter?.session.waiting.every(({ id }) => id !== letter.id))
        this.giveBack(entry);
    }
  }

  private async deliver(entry: Entry): Promise<void> {
    const { signal } = entry.cancel;
    signal.throwIfAborted();
    const prompt = await this.options.interpret(entry.text, signal);
    if (!prompt) return this.remove(entry);
    await this.options.beforeSend();
    signal.throwIfAborted();

    if (parseLine(entry.text).kind === 'command') this.takeEnclosures(entry);
    const session = this.options.session();
    session.send(withEnclosures(prompt, entry.enclosures), entry.delivery);
    entry.letter = { session, id: session.waiting.at(-1)?.id ?? '' };
  }

  private giveBack(entry: Entry, why?: string): void {
    if (!this.entries.has(entry)) return;
    entry.cancel.abort();
    this.remove(entry);
    this.setEnclosures([...entry.enclosures, ...this.enclosures]);
    this.options.giveBack(entry.text, why);
  }

  private rememberPrompts(): void {
    const prompts = this.options.session().events.filter((event) => event.type === 'user_message');
    this.prompts = new Map(prompts.map((prompt) => [prompt.id, prompt]));
  }

  private rewound(id: string): void {
    const prompt = this.prompts.get(id);
    if (!prompt) return;
    // A mentioned file is read afresh when the prompt is sent again.
    const mentioned = mentionsIn(prompt.text);
    const attachments = prompt.attachments?.filter(
      ({ label }) => !mentioned.some((word) => word.startsWith(label.replace(/\/$/, ''))),
    );
    this.setEnclosures([...enclosuresOf({ ...prompt, attachments }), ...this.enclosures]);
    this.options.giveBack(prompt.text);
  }

  private remove(entry: Entry): void {
    this.entries.delete(entry);
    this.options.changed();
  }

  private takeEnclosures(entry: Entry): void {
    entry.enclosures = this.enclosures;
    this.setEnclosures([]);
  }

  private setEnclosures(enclosures: readonly Enclosure[]): void {
    this.enclosures = enclosures;
    this.options.changed();
  }
}
