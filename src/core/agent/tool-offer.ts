import { TOOL_SEARCH, withSearchableOwners } from '../tools/builtin/tool-search.ts';
import type { ToolSpec } from '../tools/tool.ts';
import type { SessionOptions } from './session-options.ts';

/** Keeps a long session under the providers' limit on tools. The oldest finds give way. */
const MAX_FOUND = 48;

/** Which of the catalog's tools a session's model may use, and which of those it is shown. */
export class ToolOffer {
  private active: Set<string> | undefined;
  private readonly found = new Set<string>();

  constructor(private readonly options: Pick<SessionOptions, 'catalog' | 'readOnly' | 'briefing'>) {}

  shown(): ToolSpec[] {
    const usable = this.usable();
    const deferred = usable.filter((tool) => tool.deferred);
    const eager = usable.flatMap((tool) => {
      if (tool.name === TOOL_SEARCH) return deferred.length > 0 ? withSearchableOwners(tool, deferred) : [];
      return tool.deferred ? [] : tool;
    });
    return [...eager, ...deferred.filter(({ name }) => this.found.has(name))];
  }

  deferred(): ToolSpec[] {
    return this.usable().filter((tool) => tool.deferred);
  }

  /** Shows these deferred tools from now on. */
  add(names: readonly string[]): void {
    for (const name of names) {
      this.found.delete(name);
      this.found.add(name);
    }
    for (const name of [...this.found].slice(0, -MAX_FOUND)) this.found.delete(name);
  }

  /** Returns those of `names` that the model may now use. */
  limitTo(names: readonly string[]): string[] {
    this.active = new Set(names.filter((name) => this.options.catalog.get(name)));
    this.add(this.deferred().map(({ name }) => name));
    return this.usable().map(({ name }) => name);
  }

  isSwitchedOff(name: string): boolean {
    return this.active?.has(name) === false && this.options.catalog.get(name) !== undefined;
  }

  private usable(): ToolSpec[] {
    const readOnly = this.options.briefing?.()?.readOnly ?? this.options.readOnly();
    return this.options.catalog
      .list()
      .filter((tool) => (tool.readOnly || !readOnly) && (this.active?.has(tool.name) ?? true));
  }
}
