import * as vscode from 'vscode';
import type { Frontend } from '../core/frontend.ts';
import { EditorDiagnostics } from './diagnostics.ts';
import { openDocuments } from './documents.ts';
import { editorKv } from './kv.ts';
import { openBrowser } from './mcp/browser.ts';
import { editorModels } from './models/language-models.ts';
import { notify } from './plain-text.ts';

export function editorFrontend(
  context: vscode.ExtensionContext,
  parts: Pick<Frontend, 'log' | 'ui' | 'approve'>,
): Frontend {
  const { secrets, storageUri, workspaceState, globalStorageUri, globalState } = context;
  const warn = (message: string): void => {
    parts.log('warn', message);
    void notify('warn', message);
  };
  return {
    ...parts,
    mode: 'web',
    folders: () =>
      (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) =>
        uri.scheme === 'file' ? uri.fsPath : [],
      ),
    isTrusted: () => vscode.workspace.isTrusted,
    isReadOnly: () => !vscode.workspace.isTrusted,
    warn,
    // Windows with no folder have no storage of their own, so they share one.
    kv: storageUri
      ? editorKv(storageUri, workspaceState, warn)
      : editorKv(globalStorageUri, globalState, warn),
    secrets: {
      get: async (name) => secrets.get(name),
      set: async (name, value) => secrets.store(name, value),
      delete: async (name) => secrets.delete(name),
    },
    openBrowser,
    documents: openDocuments,
    diagnostics: new EditorDiagnostics(context.subscriptions),
    models: editorModels(),
  };
}
