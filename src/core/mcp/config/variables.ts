import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import type { Environment } from '../../system/child.ts';
import { variable } from '../../system/windows.ts';
import type { Endpoint } from './definition.ts';

export interface Variables {
  env: Environment;
  /** Absent when no folder is open. */
  folder?: string;
  /** An input with no answer yet stays as it is written. */
  answers?: ReadonlyMap<string, string>;
}

// `${NAME}` or `${kind:NAME}`, with an optional `:-default`. Shell forms such as `${1}` do not match.
const REFERENCE = /\$\{(?:(\w+):(?!-)([^{}:]+)|([A-Za-z_]\w*|\/))(?::-([^{}]*))?\}/g;

const PREDEFINED = new Map<string, (folder?: string) => string | undefined>([
  ['workspaceFolder', (folder) => folder],
  ['workspaceRoot', (folder) => folder],
  ['workspaceFolderBasename', (folder) => folder && basename(folder)],
  ['userHome', () => homedir()],
  ['pathSeparator', () => sep],
  ['/', () => sep],
]);

interface Reference {
  kind: string;
  name: string;
  fallback?: string;
}

function referenceOf([kind, qualified, bare = '', fallback]: (string | undefined)[]): Reference {
  return { kind: kind ?? (PREDEFINED.has(bare) ? 'predefined' : 'env'), name: qualified ?? bare, fallback };
}

/** The names of the user's variables, or the ids of the inputs, that an endpoint uses. */
export function referencesIn(endpoint: Endpoint, kind: 'env' | 'input'): string[] {
  const names = new Set<string>();
  mapTexts(endpoint, (text) => {
    for (const match of text.matchAll(REFERENCE)) {
      const reference = referenceOf(match.slice(1));
      if (reference.kind === kind) names.add(reference.name);
    }
    return text;
  });
  return [...names];
}

/** One pass, so that a value which looks like a reference stays as it is. Throws for one that has no value. */
export function expandEndpoint(endpoint: Endpoint, variables: Variables): Endpoint {
  return mapTexts(endpoint, (text) => expandText(text, variables));
}

export function expandText(text: string, variables: Variables): string {
  return text.replace(REFERENCE, (whole, ...groups: (string | undefined)[]) =>
    valueOf(whole, referenceOf(groups), variables),
  );
}

function valueOf(
  whole: string,
  { kind, name, fallback }: Reference,
  { env, folder, answers }: Variables,
): string {
  if (kind === 'input') return answers?.get(name) ?? whole;
  if (kind === 'env') {
    const value = variable(env, name);
    return value || (fallback ?? value ?? refuse(`the environment variable ${name} is not set`));
  }
  if (kind !== 'predefined') refuse(`Berth cannot fill in ${whole}`);
  return PREDEFINED.get(name)?.(folder) ?? fallback ?? refuse(`${whole} needs an open folder`);
}

function refuse(message: string): never {
  throw new Error(message);
}

function mapTexts(endpoint: Endpoint, change: (text: string) => string): Endpoint {
  const changed = JSON.stringify(endpoint, (_, value: unknown) =>
    typeof value === 'string' ? change(value) : value,
  );
  return JSON.parse(changed) as Endpoint;
}

/** Whether it would start in the workspace, or take a file from it. Being told the folder's path is neither. */
export function drawsOnWorkspace(endpoint: Endpoint): boolean {
  if (endpoint.transport !== 'stdio') return false;
  const { command, args, env, envFile = '', cwd = '' } = endpoint;
  return (
    [command, envFile, cwd].some((text) => /\$\{workspace(Folder|Root)\b/.test(text)) ||
    [...args, ...Object.values(env)].some((text) => /\$\{workspace(Folder|Root)\b[^}]*\}./s.test(text))
  );
}
