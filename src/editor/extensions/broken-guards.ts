import * as vscode from 'vscode';
import type { ExtensionEntry } from '../../core/extensions/roster/entry.ts';
import type { Runtime } from '../../core/runtime.ts';
import { notify } from '../plain-text.ts';

const COMMANDS = new Map([
  ['Review', 'berth.reviewProject'],
  ['Develop', 'berth.developExtension'],
  ['Open Manifest', 'berth.openManifest'],
  ['Restart', 'berth.reloadExtension'],
  ['Show Log', 'berth.showLog'],
  ['Disable', 'berth.disableExtension'],
]);

/** Says once, each time that a guard breaks, that tool calls are blocked and what can be done about it. */
export function announceBrokenGuards({ extensions }: Runtime): vscode.Disposable {
  const announced = new Set<string>();
  const check = (): void => {
    for (const entry of extensions.entries) {
      if (entry.blocking && !announced.has(entry.dir)) {
        announced.add(entry.dir);
        void announce(entry);
      }
      // Another attempt to start is not yet a recovery.
      if (!entry.blocking && entry.state !== 'starting') announced.delete(entry.dir);
    }
  };
  check();
  return { dispose: extensions.onChange(check) };
}

async function announce(entry: ExtensionEntry): Promise<void> {
  const { name, lastError, review, problem } = entry;
  const text = `The guard "${name}" is broken, so tool calls are blocked${lastError ? `: ${lastError}` : '.'}`;
  const remedies = review ? ['Review', 'Develop'] : [problem ? 'Open Manifest' : 'Restart'];
  const command = COMMANDS.get((await notify('error', text, ...remedies, 'Show Log', 'Disable')) ?? '');
  if (command) await vscode.commands.executeCommand(command, { entry });
}
