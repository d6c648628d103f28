import type { AssistantMessage } from '@earendil-works/pi-ai';

const PI_MARGIN_TOKENS = 4096;
const MARGIN_SHARE = 0.1;

/**
 * pi lowers the output limit until 4,096 tokens of the window stay free, which in a small window leaves
 * one token to answer in. It is told of a window so much larger that a tenth stays free instead.
 */
export function withRoomToAnswer<Model extends { contextWindow: number }>(model: Model): Model {
  const { contextWindow } = model;
  const excess = PI_MARGIN_TOKENS - Math.ceil(contextWindow * MARGIN_SHARE);
  return contextWindow > 0 && excess > 0 ? { ...model, contextWindow: contextWindow + excess } : model;
}

/** A local server reports a full window as it does the output limit. Only the counts tell them apart. */
export function filledWindow({ usage }: AssistantMessage, contextWindow = Infinity): boolean {
  return usage.totalTokens >= contextWindow - 1;
}
