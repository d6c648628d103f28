import { INTERRUPTED } from '../agent/conversation.ts';
import type { SessionEvent } from '../agent/events.ts';

export function promptIds(events: readonly SessionEvent[]): string[] {
  return events.flatMap((event) => (event.type === 'user_message' ? event.id : []));
}

/** Whether Berth was killed during a command since this prompt, and so never saw what that one changed. */
export function lostCommandSince(events: readonly SessionEvent[], promptId: string): boolean {
  const since = events.findIndex((event) => event.type === 'user_message' && event.id === promptId);
  const commands = new Set<string>();
  const unanswered = new Set<string>();
  return events.slice(since).some((event) => {
    if (event.type === 'tool_start' && event.tool === 'bash' && event.caller !== 'user')
      commands.add(event.callId);
    if (event.type === 'approval_request') unanswered.add(event.callId);
    if (event.type === 'approval_answer') unanswered.delete(event.callId);
    if (event.type !== 'tool_end' || event.content !== INTERRUPTED) return false;
    return commands.has(event.callId) && !unanswered.has(event.callId);
  });
}
