import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { onTestFinished } from 'vitest';
import { FileKvStore } from '../../../src/core/extensions/kv.ts';
import type { Frontend } from '../../../src/core/frontend.ts';
import { FileSecrets } from '../../../src/core/mcp/file-secrets.ts';
import { Runtime } from '../../../src/core/runtime.ts';
import { scratchFolder } from '../../support/scratch.ts';

/** A home and a trusted workspace, and a way to open a window's worth of runtime on them. */
export function desk() {
  const [home, folder] = [scratchFolder(), scratchFolder({ 'a.txt': 'text' })];
  const approve = async () => ({ decision: 'once' }) as const;
  return {
    home,
    userExtensions: join(home, 'extensions'),
    projectExtensions: join(folder, '.berth', 'extensions'),
    async open(overrides: Partial<Frontend> = {}) {
      const warn = console.error;
      const frontend: Frontend = {
        folders: () => [folder],
        mode: 'headless',
        log: () => {},
        isTrusted: () => true,
        isReadOnly: () => false,
        secrets: new FileSecrets(home, warn),
        kv: new FileKvStore(scratchFolder(), warn),
        warn,
        approve,
        ...overrides,
      };
      const runtime = await Runtime.open({
        frontend,
        ripgrep: rgPath,
        env: { ...process.env, BERTH_HOME: home },
      });
      onTestFinished(() => runtime.close());
      await runtime.ready();
      const call = (tool: string, args = {}) =>
        runtime.session.callTool(
          { id: crypto.randomUUID(), tool, arguments: args },
          { callerName: 'user', approve },
        );
      return { runtime, call };
    },
  };
}
