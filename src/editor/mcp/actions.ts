import * as vscode from 'vscode';
import type { Runtime } from '../../core/runtime.ts';
import { plural } from '../../core/system/text.ts';
import { notify, plainLabel, reportFailure } from '../plain-text.ts';

const STATUS_MS = 5000;

export async function whileListing(work: Promise<void>): Promise<void> {
  const options = { location: vscode.ProgressLocation.Window, title: 'Listing MCP tools' };
  await vscode.window.withProgress(options, () => work);
}

export async function refreshAll(runtime: Runtime): Promise<void> {
  await runtime.refresh();
  await whileListing(runtime.mcp.fetchAnew());
}

export async function restart(runtime: Runtime, name: string): Promise<void> {
  await whileListing(runtime.mcp.restart(name));
  reportState(runtime, name);
}

export async function signIn(runtime: Runtime, name: string): Promise<void> {
  const title = plainLabel(`Signing in to ${name}. Go on in your browser.`);
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  await vscode.window.withProgress(options, async (_, token) => {
    const cancel = new AbortController();
    token.onCancellationRequested(() => cancel.abort());
    try {
      await runtime.mcp.signIn(name, cancel.signal);
      reportState(runtime, name);
    } catch (error) {
      if (!cancel.signal.aborted) throw error;
    }
  });
}

export async function signOut({ mcp }: Runtime, name: string): Promise<void> {
  await mcp.signOut(name);
  vscode.window.setStatusBarMessage(plainLabel(`Signed out of ${name}`), STATUS_MS);
}

/** Says how a start went, and offers the next step. */
function reportState(runtime: Runtime, name: string): void {
  const server = runtime.mcp.find(name);
  if (!server) return;
  const offer = (level: 'info' | 'error', text: string, action: string, command: string): void => {
    Promise.resolve(notify(level, text, action))
      .then((chosen) => chosen && vscode.commands.executeCommand(command, { server }))
      .catch(reportFailure);
  };
  const { state, lastError, tools } = server;
  if (state === 'needs-sign-in')
    offer('info', `${name} needs you to sign in.`, 'Sign In', 'berth.signInToMcpServer');
  else if (state === 'failed')
    offer('error', `${name} did not start: ${lastError}`, 'Show Log', 'berth.showMcpLog');
  else if (state === 'connected')
    vscode.window.setStatusBarMessage(plainLabel(`${name} has ${plural(tools.length, 'tool')}`), STATUS_MS);
}
