import { basename, dirname, join, relative } from 'node:path';
import * as vscode from 'vscode';
import { configFile, projectScope } from '../core/config/paths.ts';
import type { Runtime } from '../core/runtime.ts';
import { isInside } from '../core/system/files.ts';
import { reportFailure } from './plain-text.ts';

/** A branch switch changes many files at once. */
const SETTLE_MS = 300;

/** Refreshes the runtime when the open folders or Berth's files may have changed. */
export class WorkspaceWatcher implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;
  private outside: { key: string; watchers: vscode.Disposable } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly onRefreshed: () => void,
  ) {
    this.subscriptions = vscode.Disposable.from(
      // A plain pattern shares the watcher that VS Code already runs on the workspace.
      watch('**', (uri) => this.concernsBerth(uri) && this.schedule()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.schedule()),
      // These two catch the workspace files that an extension's arguments name, and folders excluded from watching.
      vscode.workspace.onDidSaveTextDocument(() => this.schedule()),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.schedule()),
      { dispose: runtime.onChange(() => this.watchOutside()) },
    );
    this.watchOutside();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
    this.outside?.watchers.dispose();
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.runtime.refresh().then(this.onRefreshed).catch(reportFailure);
    }, SETTLE_MS);
  }

  private paths(): string[] {
    const { config, workspace, extensionLocations } = this.runtime;
    const configs = workspace.folders.map((folder) => configFile(projectScope(folder)));
    return [config.userFile, ...configs, ...extensionLocations.map(({ path }) => path)];
  }

  /** A folder that is deleted or moved gets one event, and what was in it none. */
  private concernsBerth(uri: vscode.Uri): boolean {
    const opened = vscode.workspace.getWorkspaceFolder(uri);
    const real = opened && this.runtime.workspace.folders[opened.index];
    const changed = real ? join(real, relative(opened.uri.fsPath, uri.fsPath)) : uri.fsPath;
    return this.paths().some((path) => isInside(path, changed) || isInside(changed, path));
  }

  /** VS Code waits for a path that does not exist yet. */
  private watchOutside(): void {
    const { workspace, config } = this.runtime;
    const paths = this.paths().filter((path) => !workspace.folders.some((folder) => isInside(folder, path)));
    const key = paths.join('\0');
    if (key === this.outside?.key) return;

    const patterns = paths.flatMap((path) => [
      new vscode.RelativePattern(vscode.Uri.file(dirname(path)), basename(path)),
      ...(path === config.userFile ? [] : [new vscode.RelativePattern(vscode.Uri.file(path), '**')]),
    ]);
    this.outside?.watchers.dispose();
    const watchers = patterns.map((pattern) => watch(pattern, () => this.schedule()));
    this.outside = { key, watchers: vscode.Disposable.from(...watchers) };
  }
}

function watch(pattern: vscode.GlobPattern, listener: (uri: vscode.Uri) => unknown): vscode.Disposable {
  const watcher = vscode.workspace.createFileSystemWatcher(pattern);
  for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) event(listener);
  return watcher;
}
