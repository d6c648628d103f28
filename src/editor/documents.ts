import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as vscode from 'vscode';
import { isInside } from '../core/system/files.ts';
import type { OpenDocuments } from '../core/tools/documents.ts';
import { smallestEdit } from './smallest-edit.ts';

export const openDocuments: OpenDocuments = {
  unsavedText: (path) => unsavedDocument(path)?.getText(),

  async replace(path, before, after) {
    const document = unsavedDocument(path);
    if (document?.getText() !== before) return false;

    const { start, end, text } = smallestEdit(before, after);
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), text);
    // VS Code refuses the edit if the user has typed since this version of the document.
    if (!(await vscode.workspace.applyEdit(edit))) return false;

    if (await save(document)) return true;
    throw new Error(`The change to ${path} is in the editor, but the editor could not save the file.`);
  },
};

function unsavedDocument(path: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(
    ({ isDirty, uri }) => isDirty && uri.scheme === 'file' && realPathOf(uri) === path,
  );
}

/** An open file may have been deleted. */
export function realPathOf({ fsPath }: vscode.Uri): string {
  try {
    return realpathSync.native(fsPath);
  } catch {
    return fsPath;
  }
}

/** The editor's name for a real path. It differs when a workspace folder was opened through a link. */
export function fileUri(path: string): vscode.Uri {
  const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => isInside(realPathOf(uri), path));
  return vscode.Uri.file(folder ? join(folder.uri.fsPath, relative(realPathOf(folder.uri), path)) : path);
}

/** VS Code can revert only the active editor, so this takes the focus. */
export async function discardUnsaved(path: string): Promise<void> {
  const document = unsavedDocument(path);
  if (!document) return;
  await vscode.window.showTextDocument(document);
  if (vscode.window.activeTextEditor?.document === document)
    await vscode.commands.executeCommand('workbench.action.files.revert');
}

async function save(document: vscode.TextDocument): Promise<boolean> {
  // VS Code can skip format-on-save only for the active editor, and taking the focus would misdirect typing.
  if (vscode.window.activeTextEditor?.document === document) {
    await vscode.commands.executeCommand('workbench.action.files.saveWithoutFormatting');
  }
  return !document.isDirty || document.save();
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}
