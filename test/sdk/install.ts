import { randomUUID } from 'node:crypto';
import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { onTestFinished } from 'vitest';
import { FileKvStore } from '../../src/core/extensions/kv.ts';
import { FileSecrets } from '../../src/core/mcp/file-secrets.ts';
import { Runtime } from '../../src/core/runtime.ts';
import { scratchFolder } from '../support/scratch.ts';

export const SOON = { timeout: 15_000 };

/** A runtime that has a copy of each of `folders` installed. Every call is approved. Without `answer` it has no UI. */
export async function install(
  folders: string[],
  { config = {}, workspace = scratchFolder(), trusted = true, answer = undefined as any } = {},
) {
  const home = scratchFolder({ 'config.json': JSON.stringify(config) });
  for (const folder of folders)
    cpSync(folder, join(home, 'extensions', basename(folder)), { recursive: true });
  const log: string[] = [];
  const kv = new FileKvStore(scratchFolder(), console.error);
  const runtime = await Runtime.open({
    env: { ...process.env, BERTH_HOME: home },
    ripgrep: rgPath,
    frontend: {
      mode: answer ? 'web' : 'headless',
      folders: () => [workspace],
      isTrusted: () => trusted,
      isReadOnly: () => false,
      log: (_, message) => log.push(message),
      warn: console.error,
      kv,
      secrets: new FileSecrets(home, console.error),
      approve: async () => ({ decision: 'once' }),
      ui: answer && { request: async (_, request, signal) => (await answer(request, signal)) ?? {} },
    },
  });
  onTestFinished(() => runtime.close());
  await runtime.ready();

  return {
    runtime,
    host: runtime.extensions.host,
    workspace,
    kv,
    log,
    call: (tool: string, args = {}, signal?: AbortSignal) =>
      runtime.session.callTool({ id: randomUUID(), tool, arguments: args }, { callerName: 'user', signal }),
    events: (type: string): any[] => runtime.session.events.filter((event) => event.type === type),
  };
}
