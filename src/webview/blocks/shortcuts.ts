import { useLayoutEffect } from 'preact/hooks';
import { chordOf } from '../../core/extensions/keys/chord.ts';
import type { Shortcut } from '../../core/extensions/keys/shortcuts.ts';
import { post } from '../host.ts';

/** Runs an extension's command when its key is pressed anywhere on the page. */
export function useShortcuts(shortcuts: readonly Shortcut[] | undefined): void {
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      // Windows reports AltGr, which types a character, as Ctrl and Alt.
      if (event.defaultPrevented || event.isComposing || event.getModifierState('AltGraph')) return;
      const pressed = chordOf(event);
      const shortcut = shortcuts?.find(({ chord }) => chord === pressed);
      if (!shortcut) return;
      event.preventDefault();
      // The editor listens on the window, and would run its own command for the key too.
      event.stopPropagation();
      if (!event.repeat) post({ type: 'run_shortcut', target: shortcut.command });
    }
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  }, [shortcuts]);
}
