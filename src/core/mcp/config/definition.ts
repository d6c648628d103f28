import * as z from 'zod';
import { isJsonObject } from '../../json.ts';

/** Some clients take a number or a boolean where a string is meant. */
const text = z.union([z.string(), z.number(), z.boolean()], 'expected a string').transform(String);

/** In VS Code's files, and in those that programs write, `null` leaves a name out. */
function withoutNulls(value: unknown): unknown {
  return isJsonObject(value)
    ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null))
    : value;
}

const namedTexts = z.preprocess(withoutNulls, z.record(z.string(), text));

const scopes = z.union([z.string(), z.array(z.string()).transform((list) => list.join(' '))]);

const oauthSchema = z.object({
  clientId: z.string().optional(),
  clientSecret: z.string().optional(),
  clientMetadataUrl: z.string().optional(),
  scopes: scopes.optional(),
  callbackPort: z.int().min(1).max(65_535).optional(),
  grantType: z.enum(['authorization_code', 'client_credentials']).optional(),
  privateKey: z.string().optional(),
  algorithm: z.string().optional(),
});

export type OAuthSettings = z.infer<typeof oauthSchema>;

const cursorAuth = z
  .object({ CLIENT_ID: z.string(), CLIENT_SECRET: z.string().optional(), scopes: scopes.optional() })
  .transform((auth) => ({ clientId: auth.CLIENT_ID, clientSecret: auth.CLIENT_SECRET, scopes: auth.scopes }));

const transportName = z
  .string()
  .transform((name) => name.replace(/^streamable[-_]?http$/i, 'http').replace(/^local$/, 'stdio'))
  .pipe(z.enum(['stdio', 'http', 'sse'], 'expected stdio, http or sse'));

const LONGEST_TIMEOUT_SECONDS = 3600;
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Clients disagree on the unit. Those that count in seconds stop at an hour. */
const timeout = text
  .pipe(z.coerce.number<string>('expected a number').positive())
  .transform((value) => Math.min(value > LONGEST_TIMEOUT_SECONDS ? value : value * 1000, LONGEST_TIMER_MS));

/** Keys that only other clients know, such as `autoApprove`, are dropped here and so can grant nothing. */
const writtenSchema = z.object({
  type: transportName.optional(),
  command: z.string().min(1).optional(),
  args: z.array(text).default([]),
  env: namedTexts.default({}),
  envFile: z.string().optional(),
  cwd: z.string().optional(),
  url: z.string().optional(),
  serverUrl: z.string().optional(),
  httpUrl: z.string().optional(),
  headers: namedTexts.default({}),
  oauth: oauthSchema.optional(),
  auth: cursorAuth.optional().catch(undefined),
  disabled: z.boolean().default(false),
  enabled: z.boolean().default(true),
  prefixToolNames: z.boolean().default(true),
  unavailability: z.enum(['warn', 'fail']).default('warn'),
  timeout: timeout.optional(),
});

export const SERVER_KEYS = Object.keys(writtenSchema.shape);

export interface Program {
  transport: 'stdio';
  command: string;
  args: string[];
  env: Record<string, string>;
  envFile?: string;
  cwd?: string;
}

export interface Remote {
  /** `auto` tries streamable HTTP and then legacy SSE. */
  transport: 'http' | 'sse' | 'auto';
  url: string;
  headers: Record<string, string>;
  oauth: OAuthSettings;
}

export type Endpoint = Program | Remote;

export interface ServerDefinition {
  /** As written: its variables are not filled in. */
  endpoint: Endpoint;
  disabled: boolean;
  prefixToolNames: boolean;
  unavailability: 'warn' | 'fail';
  timeoutMs?: number;
}

/** One server's entry, in any client's dialect. */
export const serverSchema = z
  .preprocess(withoutNulls, writtenSchema)
  .transform((written, context): ServerDefinition => {
    const endpoint = endpointOf(written);
    if (typeof endpoint === 'string') {
      context.addIssue({ code: 'custom', message: endpoint });
      return z.NEVER;
    }
    const { disabled, enabled, prefixToolNames, unavailability, timeout: timeoutMs } = written;
    return { endpoint, disabled: disabled || !enabled, prefixToolNames, unavailability, timeoutMs };
  });

/** A string says why there is none. */
function endpointOf(written: z.infer<typeof writtenSchema>): Endpoint | string {
  const { type, command, args, env, envFile, cwd, headers } = written;
  const url = written.url ?? written.serverUrl ?? written.httpUrl;
  if (!type && command && url) return 'it has both a "command" and a "url"; remove one';
  if (!type && !command && !url) return 'it needs a "command" or a "url"';
  if (type === 'stdio' || (!type && command))
    return command ? { transport: 'stdio', command, args, env, envFile, cwd } : 'it needs a "command"';
  if (!url) return 'it needs a "url"';
  return { transport: type ?? 'auto', url, headers, oauth: written.oauth ?? written.auth ?? {} };
}

/** A question in the `inputs` of a VS Code file. */
export const inputSchema = z.preprocess(
  withoutNulls,
  z.object({
    id: z.string(),
    type: z.string().default('promptString'),
    description: z.string().optional(),
    default: text.optional(),
    password: z.boolean().default(false),
    options: z.array(z.union([text, z.object({ value: text }).transform(({ value }) => value)])).optional(),
  }),
);

export type Input = z.infer<typeof inputSchema>;
