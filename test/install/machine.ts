// What another machine has: programs on a PATH that leads nowhere near the checkout.
import { execFile } from 'node:child_process';
import { delimiter } from 'node:path';
import { ROOT } from '../../scripts/paths.ts';

export interface Place {
  cwd?: string;
  env?: Record<string, string | undefined>;
}

export function pathWith(...first: string[]) {
  const others = process.env.PATH!.split(delimiter).filter((folder) => !folder.startsWith(ROOT));
  return [...first, ...others].join(delimiter);
}

/** Resolves with stdout. Any exit code but 0 fails, with all the output. */
export function run(command: string, args: string[], { cwd = process.env.HOME, env }: Place = {}) {
  return new Promise<string>((resolve, reject) => {
    const options = { cwd, env: { ...process.env, PATH: pathWith(), ...env }, maxBuffer: 2 ** 26 };
    const child = execFile(command, args, options, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    );
    child.stdin?.end();
  });
}
