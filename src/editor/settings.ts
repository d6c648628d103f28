import * as vscode from 'vscode';

/** What is the editor's alone, as package.json describes it. The rest is in `config.json`, for the CLI too. */
type Setting = 'openProposedEdits' | 'resumeLastChat';

export function isOn(setting: Setting): boolean {
  return vscode.workspace.getConfiguration('berth').get(setting) !== false;
}
