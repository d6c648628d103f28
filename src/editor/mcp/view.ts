import * as vscode from 'vscode';
import type { Runtime } from '../../core/runtime.ts';
import { RowTree } from '../row-tree.ts';
import { serverRows } from './rows.ts';

/** The MCP Servers view. It shows what is cached: looking at it starts no server. */
export function showMcpServers(runtime: Runtime): vscode.Disposable {
  const tree = new RowTree('berth.mcp');
  const update = (): void => tree.show(serverRows(runtime));
  update();
  return vscode.Disposable.from({ dispose: runtime.onChange(update) }, tree);
}
