import type { SessionEvent } from './events.ts';

/** These tell of something other than the conversation, which a rewind does not take back. */
const OUTLASTING = new Set<SessionEvent['type']>(['title', 'extension_entry', 'tools_found']);

/** `events` without that prompt and what followed it. Every run that is left still has its result. */
export function eventsBefore(events: readonly SessionEvent[], promptId: string): SessionEvent[] {
  const at = events.findLastIndex((event) => event.type === 'user_message' && event.id === promptId);
  if (at < 0) return [...events];
  const [before, after] = [events.slice(0, at), events.slice(at)];
  const runStart = before.findLastIndex((event) => event.type === 'run_start');
  const steered = before.slice(runStart).some((event) => event.type === 'user_message');
  const result = steered ? after.find((event) => event.type === 'result') : undefined;
  const concernsKeptPrompt = (event: SessionEvent): boolean =>
    event.type === 'user_context' &&
    before.some((earlier) => earlier.type === 'user_message' && earlier.id === event.about);
  return [
    ...(steered || runStart < 0 ? before : before.toSpliced(runStart, 1)),
    ...after.filter((event) => event === result || OUTLASTING.has(event.type) || concernsKeptPrompt(event)),
  ];
}
