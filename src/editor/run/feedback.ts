import * as vscode from 'vscode';
import type { Runtime } from '../../core/runtime.ts';
import { notify, plainLabel } from '../plain-text.ts';
import { showReadOnlyText } from '../read-only-text.ts';

const MAX_NOTIFIED_CHARACTERS = 200;

export async function getReady(runtime: Runtime): Promise<void> {
  const options = { location: vscode.ProgressLocation.Window, title: 'Starting agent extensions' };
  await vscode.window.withProgress(options, () => runtime.ready());
}

/** Runs `job` under a notification that has a Cancel button. Once that is pressed, the result is `undefined`. */
export async function cancellable<T>(
  name: string,
  job: (signal: AbortSignal, report: (message: string) => void) => Promise<T>,
): Promise<T | undefined> {
  const title = plainLabel(`Running ${name}`);
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, async (progress, token) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort());
    try {
      const result = await job(controller.signal, (message) =>
        progress.report({ message: plainLabel(message) }),
      );
      return token.isCancellationRequested ? undefined : result;
    } catch (error) {
      if (token.isCancellationRequested) return undefined;
      throw error;
    }
  });
}

/** A short line is a notification, and anything more a document. */
export async function showOutput(
  name: string,
  output: string,
  level: 'info' | 'error' = 'info',
): Promise<void> {
  const text = output.trim();
  if (text.length <= MAX_NOTIFIED_CHARACTERS && !text.includes('\n')) {
    void notify(level, `${name}: ${text || 'finished with no output.'}`);
    return;
  }
  await showReadOnlyText(`${name} ${level === 'error' ? 'error' : 'output'}.txt`, output);
}
