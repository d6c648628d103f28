import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import type { Restoration } from '../../core/changes/restore.ts';
import type { ConfirmUndo, UndoOutcome } from '../../core/changes/undo.ts';
import { oneLine, plural } from '../../core/system/text.ts';
import { discardUnsaved, fileUri, tabsOf } from '../documents.ts';
import { notify } from '../plain-text.ts';

const MAX_NAMED = 8;
const KEEP = 'Keep My Files';
const DISCARD = 'Discard My Changes';

interface Wording {
  question: string;
  action: string;
  /** What else happens, and what does not. */
  notes: string[];
  /** Whether anything is left to do if the user keeps all of their files. */
  worthKeeping: boolean;
}

/** Says what would happen to which files, and asks. */
export function confirmUndo({ question, action, notes, worthKeeping }: Wording): ConfirmUndo {
  return async ({ files, gaps }) => {
    const mine = files.filter(({ loses }) => loses);
    const plain = files.filter(({ loses }) => !loses);
    const detail = [
      listed('These also hold changes of yours:', mine),
      listed(
        'Put back:',
        plain.filter(({ to }) => to),
      ),
      listed(
        'Delete, since the agent made them:',
        plain.filter(({ to }) => !to),
      ),
      files.length === 0 && 'No change to a file is on record to be undone.',
      ...gaps.map((why) => `Some of what commands changed stays as it is: ${why}.`),
      ...notes,
    ];
    // The first button is the one that Enter presses.
    const buttons = mine.length === 0 ? [action] : worthKeeping ? [KEEP, DISCARD] : [DISCARD];
    const options = { modal: true, detail: detail.filter(Boolean).join('\n\n') };
    const answer = await vscode.window.showWarningMessage(question, options, ...buttons);
    if (answer !== DISCARD) return answer ? 'keep-mine' : undefined;
    for (const { path } of mine) await discardUnsaved(path);
    return 'discard-mine';
  };
}

/** Closes the tabs of the files that are gone, and tells of any failure. */
export function showOutcome({ restored, failed }: UndoOutcome): void {
  const gone = restored.filter((path) => !existsSync(path)).flatMap((path) => tabsOf(fileUri(path)));
  void vscode.window.tabGroups.close(
    gone.filter(({ isDirty }) => !isDirty),
    true,
  );
  const reasons = failed.map(({ path, why }) => `${shownName(path)} (${why})`).join(', ');
  if (failed.length > 0)
    void notify('error', `Could not put back ${plural(failed.length, 'file')}: ${reasons}`);
}

export function shownName(path: string): string {
  return oneLine(vscode.workspace.asRelativePath(fileUri(path)));
}

function listed(heading: string, files: readonly Restoration[]): string {
  const names = files
    .slice(0, MAX_NAMED)
    .map(({ path, loses }) => `• ${shownName(path)}${loses === 'unsaved' ? ' (unsaved)' : ''}`);
  const more = files.length > MAX_NAMED ? [`• and ${files.length - MAX_NAMED} more`] : [];
  return files.length > 0 ? [heading, ...names, ...more].join('\n') : '';
}
