import * as vscode from 'vscode';
import type { Log } from '../core/system/log.ts';
import { oneLine, printable } from '../core/system/text.ts';
import { throttledLog } from '../core/system/throttle.ts';

/** An output channel for Berth and one for each extension, each made on first use. */
export class Logs implements vscode.Disposable {
  private readonly channels = new Map<string | undefined, vscode.LogOutputChannel>();
  private disposed = false;

  readonly write: Log = throttledLog((level, message, source) => {
    // Extensions that are shutting down still log after VS Code has closed the channels.
    if (!this.disposed) this.channel(source)[level](printable(message));
  });

  show(source?: string): void {
    this.channel(source).show(true);
  }

  dispose(): void {
    this.disposed = true;
    for (const channel of this.channels.values()) channel.dispose();
  }

  private channel(source: string | undefined): vscode.LogOutputChannel {
    const channel =
      this.channels.get(source) ??
      vscode.window.createOutputChannel(source === undefined ? 'Berth' : `Berth: ${oneLine(source)}`, {
        log: true,
      });
    this.channels.set(source, channel);
    return channel;
  }
}
