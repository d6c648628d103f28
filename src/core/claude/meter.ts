import type { Writable } from 'node:stream';
import type { Reply, ResultFrame } from './frames.ts';

const PATIENCE_MS = 2000;

/** What one process has spent, by its own count. Its events tell that only at the very end, so it is asked. */
export class Meter {
  contextWindow: number | undefined;
  private spent = 0;
  private billed = 0;
  private asked = 0;
  private readonly waiting = new Map<string, () => void>();

  constructor(private readonly stdin: Writable) {}

  /** Resolves once the process has answered, and so all that it wrote before has been read; or it is too slow. */
  ask(): Promise<void> {
    if (!this.stdin.writable) return Promise.resolve();
    const id = String(++this.asked);
    const request = { subtype: 'get_usage', skip_behaviors: true };
    this.stdin.write(`${JSON.stringify({ type: 'control_request', request_id: id, request })}\n`);
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, PATIENCE_MS);
      this.waiting.set(id, () => {
        clearTimeout(timer);
        resolve();
      });
    });
  }

  replied({ request_id: id, response }: Reply): void {
    if (response) this.count({ ...response.session, modelUsage: response.session.model_usage });
    this.waiting.get(id)?.();
    this.waiting.delete(id);
  }

  count({ total_cost_usd: spent, modelUsage }: Pick<ResultFrame, 'total_cost_usd' | 'modelUsage'>): void {
    this.spent = Math.max(this.spent, spent);
    this.contextWindow = Object.values(modelUsage).at(-1)?.contextWindow ?? this.contextWindow;
  }

  /** In US dollars, since the last bill. */
  bill(): number {
    const due = this.spent - this.billed;
    this.billed = this.spent;
    return due;
  }
}
