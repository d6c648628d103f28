import type { DiscoveredExtension } from './discovery.ts';
import { declaredGuardHooks, hookFailClosed, hooksNamed } from './hook-policy.ts';
import type { HookType } from './hooks.ts';
import type { Registry } from './registry.ts';

/** Which fail-closed hooks an extension is known to guard. It outlives the process, which is its purpose. */
export class GuardRecord {
  private declared: HookType[];
  private observed: HookType[];

  constructor({ manifest, knownGuardHooks = [] }: DiscoveredExtension) {
    this.declared = declaredGuardHooks(manifest);
    this.observed = knownGuardHooks;
  }

  get hooks(): HookType[] {
    return hooksNamed([...this.declared, ...this.observed]).filter(hookFailClosed);
  }

  /** A new version may not start, so what the old one guarded still counts. */
  redefine({ manifest }: DiscoveredExtension): void {
    this.declared = declaredGuardHooks(manifest);
  }

  /** A list of hooks is the whole truth. Without one, nothing that was known is disproved. */
  shookHands({ listedHooks, subscribedHooks }: Registry): void {
    this.observed = listedHooks ?? hooksNamed([...this.observed, ...subscribedHooks]);
  }

  add(hook: HookType): void {
    this.observed = hooksNamed([...this.observed, hook]);
  }
}
