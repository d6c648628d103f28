import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { editJsonc } from '../../core/config/jsonc.ts';
import { userFile } from '../../core/mcp/config/files.ts';
import type { ServerEntry } from '../../core/mcp/entry.ts';
import type { Runtime } from '../../core/runtime.ts';
import { fileAtLine } from '../extensions/rows.ts';
import type { Logs } from '../logs.ts';
import { refreshAll, restart, signIn, signOut } from './actions.ts';
import { addServer } from './add-server.ts';
import type { ServerRow } from './rows.ts';
import { selectTools } from './select-tools.ts';

/** A menu passes its row, and the palette nothing. */
type Handler = (row?: Partial<ServerRow>) => unknown;

export function mcpCommands(runtime: Runtime, logs: Logs): [id: string, handler: Handler][] {
  const onServer =
    (act: (server: ServerEntry) => unknown): Handler =>
    (row) =>
      row?.server && act(row.server);
  return Object.entries({
    'berth.addMcpServer': () => addServer(runtime),
    'berth.selectMcpTools': () => selectTools(runtime),
    'berth.refreshMcpServers': () => refreshAll(runtime),
    'berth.editMcpServers': () => openUserFile(runtime),
    'berth.restartMcpServer': onServer(({ name }) => restart(runtime, name)),
    'berth.signInToMcpServer': onServer(({ name }) => signIn(runtime, name)),
    'berth.signOutOfMcpServer': onServer(({ name }) => signOut(runtime, name)),
    'berth.showMcpLog': onServer(({ name }) => logs.show(`mcp:${name}`)),
    'berth.openMcpConfig': onServer(({ file, line }) =>
      vscode.window.showTextDocument(...fileAtLine(file, line)),
    ),
  });
}

async function openUserFile({ home }: Runtime): Promise<void> {
  const file = userFile(home);
  if (!existsSync(file)) await editJsonc(file, ['mcpServers'], (current) => current ?? {});
  await vscode.window.showTextDocument(vscode.Uri.file(file));
}
