import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { type Suggestion, wordAtEnd } from '../../../core/commands/syntax.ts';
import { oneLine } from '../../../core/system/text.ts';
import { post } from '../../host.ts';
import type { PageState } from '../../page-state.ts';
import { Icon } from '../icon.tsx';
import { isPlainEnter } from './keys.ts';

const LIST_ID = 'suggestions';
const ICONS: Record<Suggestion['kind'], string> = {
  builtin: 'zap',
  extension: 'extensions',
  server: 'plug',
  prompt: 'note',
  argument: 'symbol-parameter',
  file: 'file',
  folder: 'folder',
  problems: 'warning',
};

interface Suggestions {
  list: VNode | null;
  /** For the text box. */
  aria: { 'aria-controls'?: string; 'aria-activedescendant'?: string };
  /** Whether the list took the key. */
  handleKey(event: KeyboardEvent): boolean;
}

/** `before` is the text up to the caret. `replace` is given what should stand there instead. */
export function useSuggestions(
  before: string,
  offer: PageState['offer'],
  replace: (before: string) => void,
): Suggestions {
  const [choice, setChoice] = useState<{ before: string; index: number }>();
  const [dismissed, setDismissed] = useState<string>();
  const word = dismissed === before ? undefined : wordAtEnd(before);
  // The list for an earlier letter of this word stays until the next one comes.
  const offered = offer && wordAtEnd(offer.before);
  const shown =
    (word && offered?.kind === word.kind && offered.start === word.start && offer?.suggestions) || [];
  // An argument may be any text, so Enter sends it as typed unless one was chosen.
  const active = choice?.before === before ? choice.index : word?.kind === 'argument' ? -1 : 0;

  useLayoutEffect(() => {
    if (word) post({ type: 'suggest', before });
    setDismissed(undefined);
  }, [before]);
  useLayoutEffect(() => {
    document.getElementById(`${LIST_ID}-${active}`)?.scrollIntoView({ block: 'nearest' });
  }, [active, offer]);

  const completed = ({ insert }: Suggestion): string => before.slice(0, word?.start) + insert;

  function handleKey(event: KeyboardEvent): boolean {
    if (shown.length === 0) return false;
    const chosen = shown[event.key === 'Tab' ? Math.max(active, 0) : active];
    if (event.key === 'Escape') setDismissed(before);
    else if (event.key === 'ArrowDown') setChoice({ before, index: (active + 1) % shown.length });
    else if (event.key === 'ArrowUp') setChoice({ before, index: (active > 0 ? active : shown.length) - 1 });
    else if (chosen && event.key === 'Tab' && !event.shiftKey) replace(completed(chosen));
    else if (chosen && isPlainEnter(event) && !isTypedOut(chosen)) replace(completed(chosen));
    else return false;
    return true;
  }

  /** Enter runs a command whose name is all there, or was typed faster than its list came. */
  function isTypedOut(chosen: Suggestion): boolean {
    return word?.kind === 'command' && (offer?.before !== before || completed(chosen).trim() === before);
  }

  if (shown.length === 0) return { list: null, aria: {}, handleKey };
  const list = (
    // The focus stays in the text box, also under a click.
    <ul
      id={LIST_ID}
      class="suggestions"
      role="listbox"
      aria-label="Suggestions"
      tabIndex={0}
      onMouseDown={(event) => event.preventDefault()}
    >
      {shown.map((suggestion, index) => (
        <li
          id={`${LIST_ID}-${index}`}
          role="option"
          aria-selected={index === active}
          title={suggestion.detail}
          onClick={() => replace(completed(suggestion))}
        >
          <Icon name={ICONS[suggestion.kind]} />
          <span class="clipped">{oneLine(suggestion.label)}</span>
          <span class="detail clipped">{oneLine(suggestion.detail ?? '')}</span>
        </li>
      ))}
    </ul>
  );
  const activeId = shown[active] && `${LIST_ID}-${active}`;
  return { list, aria: { 'aria-controls': LIST_ID, 'aria-activedescendant': activeId }, handleKey };
}
