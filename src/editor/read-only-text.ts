import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { oneLine, printable } from '../core/system/text.ts';

const SCHEME = 'berth-text';
const texts = new Map<string, string>();

export function provideReadOnlyText(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => texts.get(query) ?? 'This text is no longer available.',
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) {
        if (input instanceof vscode.TabInputText && input.uri.scheme === SCHEME)
          texts.delete(input.uri.query);
      }
    }),
  );
}

/** Opens `text` in an editor tab. The ending of `fileName` chooses its colouring. */
export async function showReadOnlyText(fileName: string, text: string): Promise<void> {
  const query = randomUUID();
  texts.set(query, printable(text));
  const path = `/${oneLine(fileName).replaceAll('/', ' ')}`;
  await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path, query }));
}
