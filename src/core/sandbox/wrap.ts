import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { extname } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { describeExit, type Environment, startChild } from '../system/child.ts';
import { oneLine } from '../system/text.ts';
import type { WrapReply, WrapRequest } from './adapter.ts';

/** Beside this code, in the source tree and in the build alike. */
export const ADAPTER = fileURLToPath(new URL(`adapter${extname(import.meta.url)}`, import.meta.url));

export interface Wrapped {
  /** Runs the command in the sandbox. */
  line: string;
  /** Ends the proxy, if there is one. */
  release(): Promise<void>;
}

export async function wrap(request: WrapRequest, env: Environment): Promise<Wrapped> {
  // Not TMPDIR, which may be too long for the path of a socket.
  const scratch = await realpath(await mkdtemp('/tmp/berth-sandbox-'));
  const removeScratch = (): Promise<void> => rm(scratch, { recursive: true, force: true });
  const adapter = await startChild({
    command: process.execPath,
    args: [ADAPTER],
    cwd: scratch,
    env: { ...env, TMPDIR: scratch, ELECTRON_RUN_AS_NODE: '1' },
  }).catch((error: unknown) => removeScratch().then(() => Promise.reject(error)));
  const gone = adapter.exited.then(removeScratch).catch(() => undefined);
  const release = (): Promise<void> => {
    adapter.kill();
    return gone;
  };

  const errors = text(adapter.stderr).catch(() => '');
  adapter.stdin.end(JSON.stringify(request));
  for await (const line of createInterface({ input: adapter.stdout })) {
    const reply = JSON.parse(line) as WrapReply;
    if ('line' in reply) return { line: reply.line, release };
    await release();
    throw new Error(`the sandbox could not be set up: ${reply.error}`);
  }
  await gone;
  throw new Error(
    `the sandbox's set-up ${describeExit(await adapter.exited)}: ${oneLine(await errors, 500)}`,
  );
}
