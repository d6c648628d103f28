import type { Environment } from '../system/child.ts';
import { variable } from '../system/windows.ts';

const ENV_REFERENCE = /\$\{env:([^}]+)\}/g;

/** The names in a value's `${env:NAME}` references. */
export function referencedVariables(value: string): string[] {
  return [...value.matchAll(ENV_REFERENCE)].flatMap((match) => match[1] ?? []);
}

/** Fills in `${env:NAME}` references. An unset name becomes empty, as in VS Code's own files. */
export function expandVariables(value: string, env: Environment): string {
  return value.replace(ENV_REFERENCE, (_, name: string) => variable(env, name) ?? '');
}
