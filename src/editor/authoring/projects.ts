import type { Runtime } from '../../core/runtime.ts';

/** The workspace folders that have a project scope: the user's home folder has none. */
export function projectsOf({ extensionLocations }: Runtime): string[] {
  return [...new Set(extensionLocations.flatMap(({ folder }) => folder ?? []))];
}
