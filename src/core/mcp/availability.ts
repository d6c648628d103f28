import { ConfigError } from '../config/problem.ts';
import type { Settings } from '../config/schema.ts';
import { didYouMean } from '../system/suggest.ts';
import type { Candidate } from './config/survey.ts';
import { STATE_LABELS, whyHeld } from './entry.ts';
import { listsOf, refersTo, type ToolLists } from './selector.ts';

/** Whether the lists could select any tool of this server. If not, a prompt does not start it. */
export function mayOffer({ allowlist, blocklist }: ToolLists, server: string): boolean {
  return !blocklist?.includes(server) && (allowlist?.some((entry) => refersTo(entry, server)) ?? true);
}

/** The servers that the settings count on: all with no `mcpTools`, else those that its allowlist names. */
export function countedOn(candidates: readonly Candidate[], mcpTools: Settings['mcpTools']): Candidate[] {
  const lists = listsOf(mcpTools ?? {});
  if (mcpTools && !lists.allowlist) return [];
  const running = new Set(candidates.flatMap(({ name, standing }) => (standing === 'runs' ? name : [])));
  return candidates.filter(
    ({ name, standing, approval }) =>
      mayOffer(lists, name) &&
      (standing === 'runs' || (standing === 'invalid' && approval === 'granted' && !running.has(name))),
  );
}

/** A fault in the server's entry comes before any other `cause`. */
export function describeOutage(
  { name, file, line, problem }: Pick<Candidate, 'name' | 'file' | 'line' | 'problem'>,
  cause = 'it is invalid',
): string {
  const fault = problem?.message.replace(`server "${name}": `, '');
  return `The MCP server "${name}" (${file}:${problem?.line ?? line}) is unavailable: ${fault ?? cause}`;
}

/** Why no server of this name may run. */
export function refusalOf(name: string, candidates: readonly Candidate[]): ConfigError {
  const held = candidates.find((candidate) => candidate.name === name);
  if (held && held.standing !== 'runs') {
    const state = [STATE_LABELS[held.standing], whyHeld(held)].filter(Boolean).join(': ');
    return new ConfigError(`The MCP server "${name}" is ${state}.`);
  }
  const names = candidates.map((candidate) => candidate.name);
  const meant = didYouMean(name, names);
  return new ConfigError(`There is no MCP server "${name}".${meant ? ` Did you mean "${meant}"?` : ''}`);
}
