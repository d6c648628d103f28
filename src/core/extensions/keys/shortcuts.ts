import type { ShortcutRegistration } from '../protocol.ts';
import { dottedName } from '../status.ts';
import { parseChord } from './chord.ts';

export interface Shortcut {
  /** As keybindings.json spells it. */
  chord: string;
  /** As `<extension>.<name>`. */
  command: string;
  description?: string;
}

const LEAVES_TYPING_ALONE = /\b(ctrl|alt|meta)\+|\bf\d+$/;

/** Editing text, moving about in it, and reaching the command palette. */
const RESERVED = [
  /^(ctrl\+(shift\+)?|(shift\+)?meta\+)[acvxyz]$/,
  /\b(left|right|home|end|backspace|delete|insert|enter|tab)$/,
  /^(f1|ctrl\+shift\+p|shift\+meta\+p)$/,
];

/** Why an extension may not have this key. */
export function shortcutProblem(key: string): string | undefined {
  const chord = parseChord(key);
  if (!chord) return 'it is not a chord such as ctrl+alt+p';
  if (!LEAVES_TYPING_ALONE.test(chord)) return 'it needs Ctrl, Alt or Cmd, or a function key';
  return RESERVED.some((keys) => keys.test(chord)) ? 'the editor needs that key' : undefined;
}

/** Those that may be used, in load order. Of two with one chord, the first counts in the chat. */
export function usableShortcuts(registered: [string, ShortcutRegistration][]): Shortcut[] {
  return registered.flatMap(([extension, { key, command, description }]) => {
    const chord = shortcutProblem(key) ? undefined : parseChord(key);
    return chord ? { chord, command: dottedName(extension, command), description } : [];
  });
}
