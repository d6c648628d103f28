import * as z from 'zod';

export const PROVIDER_APIS = [
  'openai-completions',
  'openai-responses',
  'anthropic-messages',
  'google-generative-ai',
] as const;

const providerSchema = z.strictObject({
  api: z.enum(PROVIDER_APIS).optional(),
  baseUrl: z.string().optional(),
  apiKey: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  contextWindow: z.int().positive().optional(),
  maxTokens: z.int().positive().optional(),
  /** How long the model may send nothing before the request counts as stalled. */
  idleTimeoutSeconds: z.number().positive().optional(),
});

/** As written: `${env:NAME}` references in `baseUrl`, `apiKey` and `headers` are not filled in yet. */
export type ProviderConfig = z.infer<typeof providerSchema>;
