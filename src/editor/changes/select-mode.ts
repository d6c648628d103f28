import type * as vscode from 'vscode';
import { type Mode, MODE_LABELS, MODES } from '../../core/changes/mode.ts';
import type { Runtime } from '../../core/runtime.ts';
import { choice, inTurn, pickOne } from '../quick-input.ts';

const STATE_KEY = 'berth.mode.v1';

const DETAILS: Record<Mode, string> = {
  ask: 'Each edit opens as a diff and waits for you, unless a rule allows it.',
  'accept-edits': 'Edits in the workspace go ahead. Commands and protected files still ask.',
  'read-only': 'The agent reads and searches, and changes nothing.',
};

export function restoreMode(runtime: Runtime, state: vscode.Memento): void {
  runtime.setMode(MODES.find((mode) => mode === state.get(STATE_KEY)) ?? 'ask');
}

export async function selectMode(runtime: Runtime, state: vscode.Memento, given?: string): Promise<void> {
  if (!runtime.trusted)
    throw new Error('In Restricted Mode the agent is read-only. Trust this workspace to change that.');
  const choices = MODES.map((mode) =>
    choice(mode, MODE_LABELS[mode], mode === runtime.mode ? 'current' : undefined, DETAILS[mode]),
  );
  const mode =
    MODES.find((each) => each === given) ?? (await inTurn(() => pickOne({ title: 'Select Mode' }, choices)));
  if (!mode) return;
  runtime.setMode(mode);
  await state.update(STATE_KEY, mode);
}
