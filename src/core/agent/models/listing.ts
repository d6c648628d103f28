import * as z from 'zod';
import { compareText } from '../../system/text.ts';
import { describeEndpoint, type Endpoint, requestHeaders } from './endpoint.ts';
import type { ListedModel } from './external.ts';
import { describeStatus, describeUnreachable, networkCause, refusesKey } from './failures.ts';
import type { ProviderApi } from './providers.ts';

const TIMEOUT_MS = 10_000;

const PATHS: Record<ProviderApi, string> = {
  'openai-completions': '/models',
  'openai-responses': '/models',
  'anthropic-messages': '/v1/models?limit=1000',
  'google-generative-ai': '/models?pageSize=1000',
};

const idsSchema = z.union([
  // Ollama has `null` until a model is pulled.
  z
    .object({ data: z.array(z.object({ id: z.string() })).nullable() })
    .transform(({ data }) => (data ?? []).map(({ id }) => id)),
  z
    .object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name.replace(/^models\//, ''))),
]);

export type Listing = { models: ListedModel[] } | { problem: string; keyRefused?: boolean };

export function requestListing(endpoint: Endpoint, timeoutMs: number): Promise<Response> {
  const headers = requestHeaders(endpoint);
  if (endpoint.api === 'anthropic-messages') headers.set('anthropic-version', '2023-06-01');
  const signal = AbortSignal.timeout(timeoutMs);
  return fetch(endpoint.baseUrl + PATHS[endpoint.api], { headers, signal, redirect: 'manual' });
}

/** Asks an endpoint for its models, which also tries its address and key. Those in the catalog come first. */
export async function listModels(endpoint: Endpoint): Promise<Listing> {
  let response: Response;
  try {
    response = await requestListing(endpoint, TIMEOUT_MS);
  } catch (error) {
    return { problem: describeUnreachable(endpoint, networkCause(error)) };
  }
  if (!response.ok) {
    const said = await response.text().catch(() => '');
    return {
      problem: describeStatus(endpoint, response.status, said),
      keyRefused: response.status === 403 || refusesKey(response.status, said),
    };
  }
  const ids = idsSchema.safeParse(await response.json().catch(() => undefined)).data;
  if (!ids)
    return {
      problem: `${describeEndpoint(endpoint)} sent no list of models. Its address usually ends in /v1.`,
    };
  if (ids.length === 0)
    return { problem: `${describeEndpoint(endpoint)} has no models yet. Download or load one first.` };

  const { catalogModels } = await import('../native/catalog.ts');
  const known = (await catalogModels(endpoint.provider)).filter(({ id }) => ids.includes(id));
  const others = ids.filter((id) => !known.some((model) => model.id === id)).toSorted(compareText);
  return { models: [...known, ...others.map((id) => ({ id }))] };
}
