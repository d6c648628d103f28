import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isPlaceholder } from '../../sandbox/placeholder.ts';
import { describeExit, startChild } from '../../system/child.ts';
import { oneLine } from '../../system/text.ts';
import type { ToolResult } from '../tool.ts';
import { success } from './define.ts';
import { BoundedOutput } from './output.ts';

const SHARED_FLAGS = [
  '--no-config',
  '--no-messages',
  '--hidden',
  '--glob=!.git',
  '--sort=path',
  '--path-separator=/',
];
const TIME_LIMIT_SECONDS = 60;

interface Search {
  ripgrep: string;
  folder: string;
  args: string[];
  /** What ends each record of ripgrep's output. */
  separator: string;
  /** The line to show for a record, or nothing to leave it out. */
  show: (record: string) => string | undefined | Promise<string | undefined>;
  limit: number;
  ifNone: string;
  signal: AbortSignal;
}

/** Runs ripgrep until it has found more than `limit` lines to show. */
export async function search({
  ripgrep,
  folder,
  args,
  separator,
  show,
  limit,
  ifNone,
  signal,
}: Search): Promise<ToolResult> {
  // Inside a repository this flag would bring in the .gitignore files above it too.
  const flags = isInRepository(folder) ? SHARED_FLAGS : [...SHARED_FLAGS, '--no-require-git'];
  const child = await startChild({ command: ripgrep, args: [...flags, ...args], cwd: folder, env: {} });
  const errors = new BoundedOutput(1000);
  child.stderr.setEncoding('utf8').on('data', (text: string) => errors.add(text));
  const stop = (): void => child.kill();
  const timer = setTimeout(stop, TIME_LIMIT_SECONDS * 1000);
  signal.addEventListener('abort', stop);

  const lines: string[] = [];
  try {
    signal.throwIfAborted();
    for await (const record of records(child.stdout.setEncoding('utf8'), separator)) {
      const line = await show(record);
      if (line === undefined) continue;
      if (lines.length === limit)
        return success(lines.join('\n'), `Cut at ${limit} results. Narrow the search.`);
      lines.push(line);
    }
    const exit = await child.exited;
    signal.throwIfAborted();
    if (exit.code === 2 && lines.length === 0 && errors.text()) throw new Error(errors.text().trim());
    const found = lines.join('\n') || ifNone;
    if (exit.code === 0 || exit.code === 1) return success(found);
    if (exit.code === 2)
      return success(found, `Some files could not be read. ${oneLine(errors.text())}`.trim());
    return success(
      found,
      `Incomplete: the search ${describeExit(exit)}. It may take ${TIME_LIMIT_SECONDS} s at most.`,
    );
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    stop();
  }
}

async function* records(chunks: AsyncIterable<string>, separator: string): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of chunks) {
    const parts = (rest + chunk).split(separator);
    rest = parts.pop() ?? '';
    yield* parts;
  }
}

/** Not below a sandbox's empty `.git`, at which ripgrep would stop looking for the real repository's rules. */
function isInRepository(folder: string): boolean {
  if (isPlaceholder(join(folder, '.git'))) return false;
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
