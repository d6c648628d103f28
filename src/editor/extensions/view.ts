import * as vscode from 'vscode';
import type { Runtime } from '../../core/runtime.ts';
import { reportFailure } from '../plain-text.ts';
import { RowTree } from '../row-tree.ts';
import { isWaiting, rowsOf } from './rows.ts';

/** The Extensions view. Showing it starts the extensions, since only a running one can say what it offers. */
export class ExtensionsView implements vscode.Disposable {
  private readonly tree = new RowTree('berth.extensions');
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly runtime: Runtime) {
    this.subscriptions = vscode.Disposable.from(
      this.tree,
      this.tree.view.onDidChangeVisibility(() => this.startIfVisible()),
      { dispose: runtime.onChange(() => this.update()) },
    );
    this.update();
    this.startIfVisible();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private startIfVisible(): void {
    if (this.tree.view.visible) this.runtime.extensions.start().catch(reportFailure);
  }

  private update(): void {
    const { extensions, config } = this.runtime;
    this.tree.show(rowsOf(this.runtime));
    const waiting = [...extensions.entries, ...config.projects].some(isWaiting);
    void vscode.commands.executeCommand('setContext', 'berth.waiting', waiting);
  }
}
