import type { PageMessage } from './messages.ts';
import type { Writing } from './page-state.ts';

const api = acquireVsCodeApi<Writing>();

export function post(message: PageMessage): void {
  api.postMessage(message);
}

/** VS Code may discard a hidden page, but keeps this for its successor. */
export function saveWriting(writing: Writing): void {
  api.setState(writing);
}

export function savedWriting(): Writing {
  return { draft: '', history: [], ...api.getState() };
}
