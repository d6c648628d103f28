import type { SessionEvent } from '../core/agent/events.ts';
import type { HostMessage, Setup } from './messages.ts';
import { applyEvents, EMPTY_TRANSCRIPT, type Transcript } from './transcript.ts';

export interface PageState {
  transcript: Transcript;
  /** Absent until the host has spoken. */
  setup?: Setup;
  draft: string;
  /** Prompts that have left the composer but are not yet in the session, as while a tool is at work. */
  outbox: readonly string[];
}

export type PageAction = HostMessage | { type: 'typed'; draft: string } | { type: 'submitted' };

export function initialState(draft: string): PageState {
  return { transcript: EMPTY_TRANSCRIPT, draft, outbox: [] };
}

export function nextState(state: PageState, action: PageAction): PageState {
  switch (action.type) {
    case 'setup':
      return { ...state, setup: action.setup };
    case 'replay':
      return { ...state, transcript: applyEvents(EMPTY_TRANSCRIPT, action.events), outbox: [] };
    case 'events':
      return {
        ...action.events.reduce(settleOutbox, state),
        transcript: applyEvents(state.transcript, action.events),
      };
    case 'typed':
      return { ...state, draft: action.draft };
    case 'submitted':
      // Without a model the prompt stays where it is until the host says that it went.
      return state.setup?.model ? { ...state, draft: '', outbox: [...state.outbox, state.draft] } : state;
    case 'held_prompt':
      if (!action.sent) return { ...state, draft: withPrompt(state.draft, action.text) };
      return state.draft === action.text ? { ...state, draft: '' } : state;
  }
}

function settleOutbox(state: PageState, event: SessionEvent): PageState {
  if (event.type === 'user_message' && !event.from) return { ...state, outbox: state.outbox.slice(1) };
  if (event.type !== 'result') return state;
  // A prompt that a hook turned away is in no event, so it is handed back for another try.
  const refused = event.stopReason === 'blocked' ? state.outbox[0] : undefined;
  return { ...state, outbox: [], draft: refused ? withPrompt(state.draft, refused) : state.draft };
}

function withPrompt(draft: string, prompt: string): string {
  return draft === '' || draft === prompt ? prompt : `${prompt}\n\n${draft}`;
}
