import * as vscode from 'vscode';
import type { Runtime } from '../../core/runtime.ts';
import { oneLine, plural, printable } from '../../core/system/text.ts';
import { reportFailure } from '../plain-text.ts';
import { isWaiting, type Row, rowsOf } from './rows.ts';

/** The Extensions view. Showing it starts the extensions, since only a running one can say what it offers. */
export class ExtensionsView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view: vscode.TreeView<Row>;
  private readonly subscriptions: vscode.Disposable;
  private rows: Row[] = [];

  constructor(private readonly runtime: Runtime) {
    this.view = vscode.window.createTreeView('berth.extensions', { treeDataProvider: this });
    this.subscriptions = vscode.Disposable.from(
      this.view,
      this.changed,
      this.view.onDidChangeVisibility(() => this.startIfVisible()),
      { dispose: runtime.onChange(() => this.update()) },
    );
    this.update();
    this.startIfVisible();
  }

  getChildren(parent?: Row): Row[] {
    const rows = parent ? (parent.children ?? []) : this.rows;
    // VS Code refuses a tree in which two ids are the same.
    const byKey = new Map(rows.map((row) => [`${parent?.key ?? ''}/${row.key}`, row]));
    return [...byKey].map(([key, row]) => ({ ...row, key }));
  }

  /** Labels and string tooltips are plain text to VS Code. */
  getTreeItem(row: Row): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    return {
      id: row.key,
      label: oneLine(row.label),
      description: row.description && oneLine(row.description),
      tooltip: row.tooltip && printable(row.tooltip),
      iconPath: row.icon,
      command: row.command,
      contextValue: row.traits?.join(' '),
      collapsibleState: !row.children?.length ? None : row.needsAttention ? Expanded : Collapsed,
    };
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private startIfVisible(): void {
    if (this.view.visible) this.runtime.extensions.start().catch(reportFailure);
  }

  private update(): void {
    const { extensions, config } = this.runtime;
    this.rows = rowsOf(this.runtime);
    const value = this.rows.filter(({ needsAttention }) => needsAttention).length;
    this.view.badge = value > 0 ? { value, tooltip: `${plural(value, 'item')} to look at` } : undefined;
    const waiting = [...extensions.entries, ...config.projects].some(isWaiting);
    void vscode.commands.executeCommand('setContext', 'berth.waiting', waiting);
    this.changed.fire();
  }
}
