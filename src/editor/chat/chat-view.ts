import * as vscode from 'vscode';
import type { SessionEvent } from '../../core/agent/events.ts';
import type { Enclosure } from '../../core/commands/draft.ts';
import type { Runtime } from '../../core/runtime.ts';
import type { Unsubscribe } from '../../core/system/emitter.ts';
import { plural } from '../../core/system/text.ts';
import type { ApprovalRequest } from '../../core/tools/call.ts';
import { type HostMessage, pageMessage } from '../../webview/messages.ts';
import { plainLabel, reportFailure } from '../plain-text.ts';
import { ChatActions } from './actions.ts';
import type { ChatApprovals } from './approvals.ts';
import { EventFeed } from './event-feed.ts';
import { selectedText } from './files.ts';
import { loadPage } from './page.ts';
import { changesMessage, setupMessage } from './setup.ts';

const FOCUS_COMMAND = 'berth.chat.focus';

/** Joins the chat page to the current session. The page can be discarded at any time, and is then replayed. */
export class ChatView implements vscode.WebviewViewProvider, vscode.Disposable {
  private view: vscode.WebviewView | undefined;
  private readonly actions: ChatActions;
  private readonly feed: EventFeed;
  private readonly subscriptions: Unsubscribe[];
  private sessionSubscriptions: Unsubscribe[] = [];
  private title: string | undefined;
  private shownEnclosures: readonly Enclosure[] | undefined;
  /** Text for the composer. No replay has it, so it waits here until there is a page to take it. */
  private readonly givenBack: HostMessage[] = [];

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly runtime: Runtime,
    private readonly approvals: ChatApprovals,
  ) {
    this.actions = new ChatActions(runtime, approvals, {
      post: (message) => this.post(message),
      giveBack: (text, why) => {
        this.givenBack.push({ type: 'give_back', text, why });
        this.updateComposer();
      },
      changed: () => {
        this.feed.add();
        this.updateComposer();
      },
    });
    this.feed = new EventFeed(
      (message) => this.post(message),
      () => ({ outgoing: this.actions.outbox.outgoing, meter: runtime.session.meter }),
    );
    this.subscriptions = [
      runtime.onSession(() => this.followSession()),
      runtime.onChange(() => this.post(setupMessage(runtime))),
      runtime.changes.onChange(() => this.post(changesMessage(runtime))),
      approvals.onChange((arrived) => this.approvalsChanged(arrived)),
    ];
    this.followSession();
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    view.webview.onDidReceiveMessage((message: unknown) => void this.receive(message).catch(reportFailure));
    view.onDidChangeVisibility(() => this.catchUp());
    view.onDidDispose(() => {
      if (this.view === view) this.view = undefined;
    });
    loadPage(view.webview, this.extensionUri);
    this.decorate();
  }

  async reveal(): Promise<void> {
    await vscode.commands.executeCommand(FOCUS_COMMAND);
  }

  /** As if it had been typed in the composer, where it ends up if it can't be sent. */
  async ask(text: string): Promise<void> {
    await this.reveal();
    await this.actions.outbox.send(text, 'steer');
  }

  async addSelection(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const attachments = editor ? await selectedText(editor, this.runtime.home) : [];
    for (const attachment of attachments) this.actions.outbox.enclose({ attachment });
    if (attachments.length > 0) await this.reveal();
  }

  dispose(): void {
    for (const unsubscribe of [...this.subscriptions, ...this.sessionSubscriptions]) unsubscribe();
    this.feed.dispose();
  }

  private async receive(data: unknown): Promise<unknown> {
    const message = pageMessage.parse(data);
    return message.type === 'ready' ? this.catchUp() : this.actions.perform(message);
  }

  private followSession(): void {
    const { session } = this.runtime;
    for (const unsubscribe of this.sessionSubscriptions) unsubscribe();
    this.sessionSubscriptions = [
      session.onEvent((event) => this.forward(event)),
      session.onWaiting(() => this.feed.add()),
    ];
    this.actions.outbox.enterSession();
    this.title = titleOf(session.events.findLast((event) => event.type === 'title'));
    this.catchUp();
  }

  private forward(event: SessionEvent): void {
    this.actions.outbox.observe(event);
    if (event.type === 'rewind' || event.type === 'reload') return this.catchUp();
    this.feed.add(event);
    // An extension may have chosen another model for this session.
    if (event.type === 'message_start') this.post(setupMessage(this.runtime));
    if (event.type === 'title') {
      this.title = titleOf(event);
      this.decorate();
    }
  }

  private approvalsChanged(arrived: ApprovalRequest | undefined): void {
    this.decorate();
    if (!arrived || this.view?.visible) return;
    // Someone who left a run to look at another view gets the badge. Nobody expects an extension's question.
    if (!this.view || arrived.caller !== 'agent')
      void vscode.commands.executeCommand(FOCUS_COMMAND, { preserveFocus: true });
  }

  private catchUp(): void {
    this.decorate();
    this.feed.replay(this.runtime.session.events);
    this.post(changesMessage(this.runtime));
    this.shownEnclosures = undefined;
    this.updateComposer();
  }

  private updateComposer(): void {
    if (!this.view?.visible) return;
    const { enclosures } = this.actions.outbox;
    if (enclosures !== this.shownEnclosures) this.post({ type: 'enclosures', enclosures });
    this.shownEnclosures = enclosures;
    for (const message of this.givenBack.splice(0)) this.post(message);
    this.post(setupMessage(this.runtime));
  }

  private decorate(): void {
    if (!this.view) return;
    const { count } = this.approvals;
    this.view.title = this.title;
    this.view.badge = { value: count, tooltip: count > 0 ? `${plural(count, 'call')} to approve` : '' };
  }

  private post(message: HostMessage): void {
    if (this.view?.visible) void this.view.webview.postMessage(message);
  }
}

function titleOf(event: Extract<SessionEvent, { type: 'title' }> | undefined): string | undefined {
  return event?.title ? plainLabel(`${event.extension}: ${event.title}`) : undefined;
}
