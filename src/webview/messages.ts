// Everything that passes between the chat page and the extension host.
import * as z from 'zod';
import type { SessionEvent } from '../core/agent/events.ts';

/** What the page has to know that is no part of a session. */
export interface Setup {
  model: string | undefined;
  trusted: boolean;
  /** How many of the project's extensions and settings wait for approval. */
  waiting: number;
}

export type HostMessage =
  /** The whole session so far, in place of whatever the page shows. */
  | { type: 'replay'; events: readonly SessionEvent[] }
  | { type: 'events'; events: readonly SessionEvent[] }
  | { type: 'setup'; setup: Setup }
  /** A prompt that had to wait for a model: it was sent, or else goes back to the composer. */
  | { type: 'held_prompt'; text: string; sent: boolean };

const answer = z.union([
  z.object({ decision: z.enum(['once', 'session', 'always']) }),
  z.object({ decision: z.literal('deny'), reason: z.string().optional() }),
]);

/** The page imports only this schema's type, which keeps zod out of its bundle. */
export const pageMessage = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ready', 'stop', 'select_model', 'review_project', 'manage_trust']) }),
  z.object({ type: z.literal('send'), text: z.string().min(1) }),
  z.object({ type: z.literal('answer'), callId: z.string(), answer }),
  z.object({ type: z.literal('open_link'), url: z.url({ protocol: /^https?$/ }) }),
  z.object({ type: z.enum(['restart_extension', 'show_log', 'disable_extension']), extension: z.string() }),
]);

export type PageMessage = z.infer<typeof pageMessage>;
