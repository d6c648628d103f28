import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import type { Runtime } from '../runtime.ts';
import type { Approve } from '../tools/call.ts';

/** The user is watching, and has Stop. */
const TIMEOUT_SECONDS = 60 * 60;

/** Typing the command was the approval. Deny rules and hooks still apply. */
const approve: Approve = () => Promise.resolve({ decision: 'once' });

/** `!command`: the `user_bash` hook, then the gate. The model reads the output with the next prompt. */
export async function runShell(runtime: Runtime, typed: string, signal: AbortSignal): Promise<void> {
  const { session, workspace } = runtime;
  await runtime.ready();
  const hooked = await runtime.extensions.host.runHook(
    'user_bash',
    { command: typed, cwd: workspace.cwd },
    signal,
  );
  if (hooked.kind === 'blocked') throw new Error(hooked.reason);

  const { command, cwd } = hooked.value;
  // What a sandboxed extension may have written in place of the typed command needs an approval of its own.
  const isDoubtful =
    (command !== typed || cwd !== workspace.cwd) &&
    runtime.extensions.entries.some(({ access, hooks }) => access !== 'full' && hooks.includes('user_bash'));
  const { status, content } = await session.callTool(
    { id: randomUUID(), tool: 'bash', arguments: { command, timeout_seconds: TIMEOUT_SECONDS } },
    { callerName: 'user', cwd: resolve(workspace.cwd, cwd), signal, ...(!isDoubtful && { approve }) },
  );
  if (status === 'ok' || status === 'error')
    session.addContext({ label: 'A command that the user ran', text: `$ ${command}\n${content}` });
}
