import * as z from 'zod';

const image = z.object({ mimeType: z.string(), data: z.string() });
const call = z.object({ id: z.string(), name: z.string(), arguments: z.record(z.string(), z.unknown()) });

/** A schema, since the `before_provider_request` hook may rewrite the request. Tools go by their wire names. */
export const externalRequestSchema = z.object({
  /** `<vendor>/<id>`. */
  model: z.string(),
  system: z.string(),
  messages: z.array(
    z.discriminatedUnion('role', [
      z.object({ role: z.literal('user'), text: z.string(), images: z.array(image).optional() }),
      z.object({ role: z.literal('assistant'), text: z.string(), calls: z.array(call) }),
      z.object({ role: z.literal('tool'), callId: z.string(), text: z.string() }),
    ]),
  ),
  tools: z.array(
    z.object({ name: z.string(), description: z.string(), parameters: z.record(z.string(), z.unknown()) }),
  ),
});

export type ExternalRequest = z.infer<typeof externalRequestSchema>;

export type ExternalPart =
  | { type: 'text'; text: string }
  | { type: 'call'; id: string; name: string; arguments: unknown };

export interface ListedModel {
  /** What follows the provider's name in a model reference. */
  id: string;
  /** Such as its full name and price. */
  description?: string;
}

/** The models that a frontend brings along, known as `vscode/<vendor>/<id>`. */
export interface ExternalModels {
  list(): Promise<ListedModel[]>;
  contextWindow?(id: string): Promise<number | undefined>;
  /** Throws, with a message for the user, unless the answer is whole. */
  stream(request: ExternalRequest, signal: AbortSignal): AsyncIterable<ExternalPart>;
}
