import * as z from 'zod';
import { ruleProblem } from '../tools/permissions/rules.ts';
import { recordOf } from './record.ts';

const PROVIDER_APIS = [
  'openai-completions',
  'openai-responses',
  'anthropic-messages',
  'google-generative-ai',
] as const;

const providerSchema = z.strictObject({
  api: z.enum(PROVIDER_APIS).optional(),
  baseUrl: z.string().optional(),
  apiKey: z.string().optional(),
  headers: recordOf(z.string()).optional(),
  contextWindow: z.int().positive().optional(),
  maxTokens: z.int().positive().optional(),
  /** How long the model may send nothing before the request counts as stalled. */
  idleTimeoutSeconds: z.number().positive().optional(),
});

/** As written: `${env:NAME}` references in `baseUrl`, `apiKey` and `headers` are not filled in yet. */
export type ProviderConfig = z.infer<typeof providerSchema>;

const ruleSchema = z.string().superRefine((rule, context) => {
  const message = ruleProblem(rule);
  if (message) context.addIssue({ code: 'custom', message });
});

const toolNames = z.array(z.string().min(1));

const mcpToolsSchema = z.union(
  [toolNames, z.strictObject({ allowlist: toolNames.optional(), blocklist: toolNames.optional() })],
  'write a list of servers and server.tool names, or an object with an "allowlist", a "blocklist" or both',
);

export const modelSchema = z.string().regex(/^[^/\s]+\/./, 'write the model as provider/id');

const castSchema = z.strictObject({ plan: modelSchema, build: modelSchema, review: modelSchema }).partial();

export const configSchema = z.object({
  $schema: z.string().optional(),
  model: modelSchema.optional(),
  engine: z.enum(['native', 'claude']).optional(),
  providers: recordOf(providerSchema).default({}),
  /** In US dollars, for each chat. */
  spendingCap: z.number().positive().optional(),
  permissions: z
    .strictObject({ allow: z.array(ruleSchema).default([]), deny: z.array(ruleSchema).default([]) })
    .prefault({}),
  /** Absent means every tool. */
  mcpTools: mcpToolsSchema.optional(),
  mcpToolOverrides: recordOf(z.strictObject({ description: z.string().optional() })).default({}),
  /** Which of `casts` gives subagents their models. */
  cast: z.string().optional(),
  casts: recordOf(castSchema).default({}),
  extensionPaths: z.array(z.string()).default([]),
  /** What runs Claude Code's subagents once offload is on, and which of them. */
  offload: z
    .strictObject({ model: modelSchema, agentTypes: z.array(z.string().min(1)) })
    .partial()
    .default({}),
  extensionFlags: recordOf(recordOf(z.unknown())).default({}),
});

export type Settings = z.infer<typeof configSchema>;
