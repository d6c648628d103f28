import { join } from 'node:path';
import type * as vscode from 'vscode';
import { FileKvStore, type KvStore } from '../core/extensions/kv.ts';

/** VS Code acknowledges a write to `state` before it is durable, so each also goes to a file under `storage`. */
export function editorKv(
  storage: vscode.Uri,
  state: vscode.Memento,
  reportDamage: (message: string) => void,
): KvStore {
  return new FileKvStore(join(storage.fsPath, 'kv'), reportDamage, {
    get: (extension) => state.get(`kv.${extension}`),
    set: (extension, snapshot) => state.update(`kv.${extension}`, snapshot),
  });
}
