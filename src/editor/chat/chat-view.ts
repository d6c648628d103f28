import * as vscode from 'vscode';
import type { SessionEvent } from '../../core/agent/events.ts';
import type { Runtime } from '../../core/runtime.ts';
import type { Unsubscribe } from '../../core/system/emitter.ts';
import { safeErrorText } from '../../core/system/errors.ts';
import { plural } from '../../core/system/text.ts';
import type { ApprovalRequest } from '../../core/tools/call.ts';
import { type HostMessage, pageMessage } from '../../webview/messages.ts';
import { notify, plainLabel } from '../plain-text.ts';
import type { ChatApprovals } from './approvals.ts';
import { EventFeed } from './event-feed.ts';
import { loadPage } from './page.ts';

const FOCUS_COMMAND = 'berth.chat.focus';

/** The only commands that the page can run. */
const COMMANDS = {
  select_model: 'berth.selectModel',
  review_project: 'berth.reviewProject',
  manage_trust: 'workbench.trust.manage',
  restart_extension: 'berth.reloadExtension',
  show_log: 'berth.showLog',
  disable_extension: 'berth.disableExtension',
};

/** Joins the chat page to the current session. The page can be discarded at any time, and is then replayed. */
export class ChatView implements vscode.WebviewViewProvider, vscode.Disposable {
  private view: vscode.WebviewView | undefined;
  private readonly feed = new EventFeed((message) => this.post(message));
  private readonly subscriptions: Unsubscribe[];
  private leaveSession: Unsubscribe | undefined;
  private title: string | undefined;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly runtime: Runtime,
    private readonly approvals: ChatApprovals,
  ) {
    this.subscriptions = [
      runtime.onSession(() => this.followSession()),
      runtime.onChange(() => this.postSetup()),
      approvals.onChange((arrived) => this.approvalsChanged(arrived)),
    ];
    this.followSession();
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    view.webview.onDidReceiveMessage((message: unknown) => {
      this.receive(message).catch((error: unknown) => void notify('error', safeErrorText(error)));
    });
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

  /** Sends a prompt, asking for a model first if there is none. If none is chosen, it waits in the composer. */
  async ask(text: string): Promise<void> {
    await this.reveal();
    await this.send(text);
  }

  dispose(): void {
    for (const unsubscribe of [...this.subscriptions, this.leaveSession]) unsubscribe?.();
    this.feed.dispose();
  }

  private async send(text: string): Promise<void> {
    if (!this.runtime.session.model) {
      await vscode.commands.executeCommand(COMMANDS.select_model);
      const sent = this.runtime.session.model !== undefined;
      void this.view?.webview.postMessage({ type: 'held_prompt', text, sent } satisfies HostMessage);
      if (!sent) return;
    }
    this.runtime.session.send(text, 'steer');
  }

  private async receive(data: unknown): Promise<unknown> {
    const message = pageMessage.parse(data);
    switch (message.type) {
      case 'ready':
        return this.catchUp();
      case 'send':
        return this.send(message.text);
      case 'stop':
        return this.runtime.session.stop();
      case 'answer':
        return this.approvals.answer(message.callId, message.answer);
      case 'open_link':
        return vscode.env.openExternal(vscode.Uri.parse(message.url, true));
      case 'restart_extension':
      case 'show_log':
      case 'disable_extension':
        return vscode.commands.executeCommand(COMMANDS[message.type], message.extension);
      default:
        return vscode.commands.executeCommand(COMMANDS[message.type]);
    }
  }

  private followSession(): void {
    const { session } = this.runtime;
    this.leaveSession?.();
    this.leaveSession = session.onEvent((event) => this.forward(event));
    this.title = titleOf(session.events.findLast((event) => event.type === 'title'));
    this.catchUp();
  }

  private forward(event: SessionEvent): void {
    this.feed.add(event);
    // An extension may have chosen another model for this session.
    if (event.type === 'message_start') this.postSetup();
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
    this.postSetup();
  }

  private decorate(): void {
    if (!this.view) return;
    const { count } = this.approvals;
    this.view.title = this.title;
    this.view.badge = { value: count, tooltip: count > 0 ? `${plural(count, 'call')} to approve` : '' };
  }

  private postSetup(): void {
    const { session, trusted, pendingApprovals } = this.runtime;
    this.post({ type: 'setup', setup: { model: session.model, trusted, waiting: pendingApprovals.length } });
  }

  private post(message: HostMessage): void {
    if (this.view?.visible) void this.view.webview.postMessage(message);
  }
}

function titleOf(event: Extract<SessionEvent, { type: 'title' }> | undefined): string | undefined {
  return event?.title ? plainLabel(`${event.extension}: ${event.title}`) : undefined;
}
