import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { post } from '../host.ts';
import { Icon } from './controls.tsx';

const PROMPT_ID = 'prompt';
/** Safari ends a composition before its last key arrives, and marks that key only with this code. */
const IME_KEY_CODE = 229;

export function focusComposer(): void {
  document.getElementById(PROMPT_ID)?.focus();
}

interface ComposerProps {
  draft: string;
  model: string | undefined;
  running: boolean;
  stoppable: boolean;
  onType: (draft: string) => void;
  onSubmit: () => void;
}

export function Composer({ draft, model, running, stoppable, onType, onSubmit }: ComposerProps): VNode {
  const blank = draft.trim() === '';

  // When the view is given the focus, typing goes here. The page never takes the focus from elsewhere.
  useLayoutEffect(() => {
    const adopt = (): void => {
      if (document.hasFocus() && document.activeElement === document.body) focusComposer();
    };
    adopt();
    window.addEventListener('focus', adopt);
    return () => window.removeEventListener('focus', adopt);
  }, []);

  function submit(event: Event): void {
    event.preventDefault();
    if (!blank) onSubmit();
    focusComposer();
  }

  function stop(): void {
    post({ type: 'stop' });
    focusComposer();
  }

  return (
    <div class="composer">
      <textarea
        id={PROMPT_ID}
        aria-label="Message"
        placeholder={running ? 'Steer the agent…' : 'Ask, or describe a change…'}
        value={draft}
        onInput={(event) => onType(event.currentTarget.value)}
        onKeyDown={(event) => isPlainEnter(event) && submit(event)}
      />
      <div class="toolbar">
        <button
          type="button"
          class="model"
          title="Select Model…"
          onClick={() => post({ type: 'select_model' })}
        >
          <span class="clipped">{model ?? 'No model'}</span>
          <Icon name="chevron-down" />
        </button>
        {stoppable && (
          <button type="button" title="Stop" aria-label="Stop" onClick={stop}>
            <Icon name="stop-circle" />
          </button>
        )}
        <button type="button" title="Send (Enter)" aria-label="Send" disabled={blank} onClick={submit}>
          <Icon name="send" />
        </button>
      </div>
    </div>
  );
}

/** Enter, but not the one that adds a line or accepts an input method's candidate. */
export function isPlainEnter(event: KeyboardEvent): boolean {
  return event.key === 'Enter' && !event.shiftKey && !event.isComposing && event.keyCode !== IME_KEY_CODE;
}
