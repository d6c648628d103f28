import * as vscode from 'vscode';
import { Child } from '../../core/subagents/child.ts';
import { describeProgress } from '../../core/subagents/describe.ts';
import { isLive, type TaskStatus } from '../../core/subagents/progress.ts';
import { oneLine, printable } from '../../core/system/text.ts';

/** The children of one chat, or those that have no parent. */
export interface Family {
  id: string;
  title: string;
  children: Child[];
}

export type Node = Family | Child | { pending: string; of: Child };

/** Short, so that a side bar of the usual width has room for the status too. */
const LABEL_CHARACTERS = 28;

const ICONS: Record<TaskStatus, [icon: string, colour?: string]> = {
  queued: ['circle-large-outline'],
  running: ['loading~spin'],
  settling: ['loading~spin'],
  done: ['pass', 'testing.iconPassed'],
  timeout: ['watch', 'list.warningForeground'],
  aborted: ['stop-circle'],
  error: ['error', 'list.errorForeground'],
};

/** Labels and string tooltips are plain text to VS Code. */
export function treeItem(node: Node): vscode.TreeItem {
  if (node instanceof Child) return childItem(node);
  if ('pending' in node) {
    return {
      label: `Pending: ${oneLine(node.pending)}`,
      tooltip: `Goes with its next request:\n${printable(node.pending)}`,
      iconPath: new vscode.ThemeIcon('mail'),
    };
  }
  return {
    id: node.id,
    label: oneLine(node.title),
    iconPath: new vscode.ThemeIcon('comment-discussion'),
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
  };
}

export function pendingNodes(child: Child): Node[] {
  return isLive(child.progress.status) ? child.pending.map((pending) => ({ pending, of: child })) : [];
}

function childItem(child: Child): vscode.TreeItem {
  const { id, request, progress } = child;
  const { None, Expanded } = vscode.TreeItemCollapsibleState;
  const [icon, colour] = ICONS[progress.status];
  const description = oneLine(describeProgress(progress));
  return {
    id,
    label: oneLine(request.prompt, LABEL_CHARACTERS),
    description,
    tooltip: `${oneLine(request.prompt, 1000)}\n\n${description}`,
    iconPath: new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined),
    contextValue: `${isLive(progress.status) ? 'live' : 'finished'} ${progress.status}`,
    collapsibleState: pendingNodes(child).length > 0 ? Expanded : None,
    command: { title: 'Open Transcript', command: 'berth.openSubagentTranscript', arguments: [id] },
  };
}
