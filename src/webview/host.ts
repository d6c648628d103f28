import type { PageMessage } from './messages.ts';

const api = acquireVsCodeApi<{ draft: string }>();

export function post(message: PageMessage): void {
  api.postMessage(message);
}

/** VS Code may discard a hidden page, but keeps this for its successor. */
export function saveDraft(draft: string): void {
  api.setState({ draft });
}

export function savedDraft(): string {
  return api.getState()?.draft ?? '';
}
