import type * as z from 'zod';
import { listsOf } from '../mcp/selector.ts';
import { didYouMean } from '../system/suggest.ts';
import { type JsoncDocument, parseJsonc } from './jsonc.ts';
import { type Problem, ProblemError } from './problem.ts';
import { configSchema, type Settings } from './schema.ts';

export const DEFAULT_SETTINGS: Settings = configSchema.parse({});

export interface ParsedSettings {
  settings: Settings;
  warnings: Problem[];
}

/** Throws a `ProblemError`. */
export function parseSettings(file: string, text: string): ParsedSettings {
  const document = parseJsonc(file, text);
  const parsed = configSchema.safeParse(document.value);
  if (!parsed.success) throw new ProblemError(locate(document, parsed.error));

  const known = Object.keys(configSchema.shape);
  const unknown = Object.keys(document.value as object).filter((key) => !known.includes(key));
  const warnings = unknown.map((key) => {
    // A misspelt "permissions" must not pass for a setting of some later version.
    const meant = didYouMean(key, known);
    if (meant)
      throw new ProblemError(document.problemAt([key], `unknown setting "${key}"; did you mean "${meant}"?`));
    return document.problemAt([key], `unknown setting "${key}" is ignored`);
  });
  return { settings: parsed.data, warnings };
}

function locate(document: JsoncDocument, { issues: [issue], message }: z.ZodError): Problem {
  if (!issue) return document.problemAt([], message);
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
  const where = issue.path.length > 0 ? `${issue.path.join('.')}: ` : '';
  return document.problemAt(path, where + issue.message);
}

/** Lays a project's settings over the user's. Rules only add up, so a project cannot lift a deny rule. */
export function mergeSettings(under: Settings, over: Settings): Settings {
  return {
    ...under,
    ...over,
    // A project may lower the user's cap, but not raise it.
    spendingCap:
      (over.spendingCap ?? Infinity) < (under.spendingCap ?? Infinity) ? over.spendingCap : under.spendingCap,
    providers: { ...under.providers, ...over.providers },
    permissions: {
      allow: [...under.permissions.allow, ...over.permissions.allow],
      deny: [...under.permissions.deny, ...over.permissions.deny],
    },
    mcpTools: mergeMcpTools(under.mcpTools, over.mcpTools),
    mcpToolOverrides: { ...under.mcpToolOverrides, ...over.mcpToolOverrides },
    casts: { ...under.casts, ...over.casts },
    // A project's paths hold project extensions, which are looked for apart.
    extensionPaths: under.extensionPaths,
    offload: { ...under.offload, ...over.offload },
    extensionFlags: { ...under.extensionFlags, ...over.extensionFlags },
  };
}

/** A project's allowlist takes the place of the user's. Blocklists add up, as deny rules do. */
function mergeMcpTools(under: Settings['mcpTools'], over: Settings['mcpTools']): Settings['mcpTools'] {
  if (!under || !over) return over ?? under;
  const [user, project] = [listsOf(under), listsOf(over)];
  const allowlist = project.allowlist ?? user.allowlist;
  return {
    allowlist: allowlist && [...allowlist],
    blocklist: [...(user.blocklist ?? []), ...(project.blocklist ?? [])],
  };
}
