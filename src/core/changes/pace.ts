import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 10;

/**
 * For a scan, which makes its many small file calls synchronously since that is several times faster. Awaiting
 * the result between them lets the rest of the host run, and throws once `signal` has aborted.
 */
export function pacer(signal?: AbortSignal): () => Promise<void> {
  let sliceEnd = 0;
  return async () => {
    if (performance.now() < sliceEnd) return;
    await nextTurn();
    signal?.throwIfAborted();
    sliceEnd = performance.now() + SLICE_MS;
  };
}
