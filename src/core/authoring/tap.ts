import type { DiscoveredExtension } from '../extensions/discovery.ts';
import type { HookStep } from '../extensions/hook-policy.ts';
import type { FoldedHook, HookInputs, HookType } from '../extensions/hooks.ts';
import type { Direction } from '../extensions/wire/peer.ts';

/** One pass of the hook chain. */
export interface HookPass {
  hook: HookType;
  input: HookInputs[HookType];
  /** In order, as they counted: a change that its author may not make is a `continue` here. */
  steps: (HookStep & { ms?: number })[];
  result: FoldedHook<unknown>;
}

/** Listens in on the host. What it hears still holds every credential. */
export interface Tap {
  line(extension: DiscoveredExtension, direction: Direction, text: string): void;
  hookPass(pass: HookPass): void;
}
