import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** A guard on a bare pipe: one request at a time, with no time limit and no check of the reply. */
export function bareGuard(args: string[]) {
  // In a session of its own, as Berth's are, so that the scheduler treats them alike.
  const child = spawn(process.execPath, args, {
    env: {},
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  let answer: (reply: unknown) => void;
  let id = 0;
  child.stdout.setEncoding('utf8').on('data', (line: string) => answer(JSON.parse(line)));
  const request = (method: string, params: object = {}): Promise<unknown> =>
    new Promise((resolve) => {
      answer = resolve;
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    });
  return {
    request,
    async close(): Promise<void> {
      await request('shutdown');
      child.stdin.end();
      await once(child, 'close');
    },
  };
}
