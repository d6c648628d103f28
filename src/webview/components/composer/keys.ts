export const PROMPT_ID = 'prompt';
/** Safari ends a composition before its last key arrives, and marks that key only with this code. */
const IME_KEY_CODE = 229;

export function focusComposer(): void {
  document.getElementById(PROMPT_ID)?.focus();
}

/** Whether the key belongs to an input method, which is choosing among candidates. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === IME_KEY_CODE;
}

/** Enter, but not the one that adds a line or accepts an input method's candidate. */
export function isPlainEnter(event: KeyboardEvent): boolean {
  return event.key === 'Enter' && !event.shiftKey && !isComposing(event);
}
