import { realpathSync } from 'node:fs';
import * as vscode from 'vscode';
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
    ({ isDirty, uri }) => isDirty && uri.scheme === 'file' && realPath(uri.fsPath) === path,
  );
}

/** An open file may have been deleted. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

async function save(document: vscode.TextDocument): Promise<boolean> {
  // VS Code can skip format-on-save only for the active editor, and taking the focus would misdirect typing.
  if (vscode.window.activeTextEditor?.document === document) {
    await vscode.commands.executeCommand('workbench.action.files.saveWithoutFormatting');
  }
  return !document.isDirty || document.save();
}
