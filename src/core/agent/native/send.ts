import type { ResolvedModel } from '../models/models.ts';
import type { Attempt, ModelRequest } from './attempt.ts';
import { externalAttempt } from './external-attempt.ts';
import { HttpAttempt } from './http-attempt.ts';
import { withRetries } from './retries.ts';

export function send(
  request: ModelRequest,
  resolved: ResolvedModel,
  firstRetryDelayMs: number,
): Promise<Attempt> {
  return withRetries(request.run, firstRetryDelayMs, () =>
    'endpoint' in resolved
      ? new HttpAttempt(request, resolved.endpoint).send()
      : externalAttempt(request, resolved.external),
  );
}
