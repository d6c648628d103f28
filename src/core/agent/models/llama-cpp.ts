import * as z from 'zod';
import type { Endpoint } from './endpoint.ts';
import { requestListing } from './listing.ts';

const TIMEOUT_MS = 2000;

const listingSchema = z.object({
  data: z.array(z.object({ id: z.string(), meta: z.object({ n_ctx: z.number() }).partial().nullish() })),
});

/** Without it the server is silent while it reads a prompt, which on a CPU looks like a stall. */
export const PROGRESS_REPORTS = { return_progress: true };

/**
 * The context that the server was started with, which is often far less than the model's. It is asked
 * anew each time, since restarting with a larger one is the usual answer to an overflow.
 */
export async function servedContextWindow(endpoint: Endpoint, id: string): Promise<number | undefined> {
  // Whatever is wrong with the server, the request that follows will say.
  const listing: unknown = await requestListing(endpoint, TIMEOUT_MS)
    .then((response) => response.json())
    .catch(() => undefined);
  const models = listingSchema.safeParse(listing).data?.data ?? [];
  // A server with one model answers to any id.
  return models.find((model) => model.id === id || models.length === 1)?.meta?.n_ctx;
}
