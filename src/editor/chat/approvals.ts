import { Emitter } from '../../core/system/emitter.ts';
import type { ApprovalAnswer, ApprovalRequest, Approve } from '../../core/tools/call.ts';

/** The questions that wait for an answer in the chat. They live here, since a hidden page may be discarded. */
export class ChatApprovals {
  private readonly waiting = new Map<string, (answer: ApprovalAnswer) => void>();
  private readonly changed = new Emitter<ApprovalRequest | undefined>();
  /** With the request when one arrives, and without when one goes. */
  readonly onChange = this.changed.subscribe;

  get count(): number {
    return this.waiting.size;
  }

  readonly approve: Approve = (request, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const close = (): void => {
        signal.removeEventListener('abort', abandon);
        this.waiting.delete(request.callId);
        this.changed.emit(undefined);
      };
      const abandon = (): void => {
        close();
        reject(signal.reason);
      };
      signal.addEventListener('abort', abandon);
      this.waiting.set(request.callId, (answer) => {
        close();
        resolve(answer);
      });
      this.changed.emit(request);
    });

  /** An answer to a question that has gone is ignored. */
  answer(callId: string, answer: ApprovalAnswer): void {
    this.waiting.get(callId)?.(answer);
  }
}
