import * as vscode from 'vscode';
import type { Runtime } from '../../core/runtime.ts';
import { register } from '../commands.ts';
import type { Row } from '../extensions/rows.ts';
import { develop, endDevelop, showDeveloping } from './develop.ts';
import { TraceView } from './trace.ts';

/** A menu passes its row, and the palette nothing. */
export function registerAuthoring(runtime: Runtime): vscode.Disposable {
  const trace = new TraceView(runtime);
  return vscode.Disposable.from(
    trace,
    showDeveloping(runtime),
    register('berth.toggleTrace', () => trace.toggle()),
    register('berth.developExtension', (row?: Row) => develop(runtime, row?.entry)),
    register('berth.stopDeveloping', (row?: Row) => endDevelop(runtime, row?.entry)),
    register('berth.installExtension', async () => (await import('./install.ts')).install(runtime)),
    register('berth.removeExtension', async (row?: Row) =>
      (await import('./remove.ts')).remove(runtime, row?.entry),
    ),
  );
}
