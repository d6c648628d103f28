/** A zero-width space breaks `[label](target)` and `$(icon)`, and leaves them looking as they were written. */
export function withoutMarkup(text: string): string {
  return text.replace(/(?<=[\]$])\(/g, '\u200b(');
}
