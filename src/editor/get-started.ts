import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import type { Session } from '../core/agent/session.ts';
import { editJsonc } from '../core/config/jsonc.ts';
import type { Runtime } from '../core/runtime.ts';
import { register } from './commands.ts';

const OPEN_WALKTHROUGH = 'workbench.action.openWalkthrough';

/** Opens the walkthrough, and ticks its steps off when they are really done, by whatever route. */
export function registerGetStarted(runtime: Runtime, extensionId: string): vscode.Disposable {
  let welcomed: Thenable<unknown> | undefined;
  const ticked = new Set<string>();
  const tick = (step: string, done: boolean): void => {
    if (!done || ticked.has(step)) return;
    ticked.add(step);
    void vscode.commands.executeCommand('setContext', `berth.${step}`, true);
  };
  const update = (): void => {
    tick('hasModel', runtime.session.model !== undefined);
    tick(
      'hasExtension',
      runtime.extensions.entries.some(({ state }) => state === 'running'),
    );
    tick(
      'hasMcpServer',
      runtime.mcp.entries.some(({ tools }) => tools.length > 0),
    );
  };
  const follow = (session: Session): void => {
    session.onEvent((event) => tick('hasAnswer', event.type === 'result' && event.error === null));
  };
  update();
  follow(runtime.session);

  return vscode.Disposable.from(
    { dispose: runtime.onChange(update) },
    { dispose: runtime.onSession(follow) },
    register('berth.getStarted', async () => {
      // VS Code reads extensions' walkthroughs only once its welcome page has opened, and until then shows its own.
      await (welcomed ??= vscode.commands.executeCommand(OPEN_WALKTHROUGH));
      await vscode.commands.executeCommand(OPEN_WALKTHROUGH, `${extensionId}#start`);
    }),
    register('berth.editConfig', async () => {
      const file = runtime.config.userFile;
      if (!existsSync(file))
        await editJsonc(file, ['permissions'], (current) => current ?? { allow: [], deny: [] });
      await vscode.window.showTextDocument(vscode.Uri.file(file));
    }),
  );
}
