import type { Manifest } from './manifest.ts';

export type Capability = 'tools' | 'commands' | 'ui' | 'exec' | 'kv' | 'session' | 'bus' | 'providers';

export function enabledCapabilities(manifest: Manifest): Record<Capability, boolean> {
  const { tools, commands, ui, exec, kv, session, bus, providers } = manifest.capabilities;
  return { tools, commands, ui, exec, kv, session, bus, providers };
}

/** A manifest that lists events bounds what the process may subscribe to. One that lists none does not. */
export function effectiveSubscriptions(
  declared: readonly string[],
  requested: readonly string[],
): Set<string> {
  return new Set(declared.length === 0 ? requested : requested.filter((event) => declared.includes(event)));
}
