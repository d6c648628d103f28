import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import { resolvePath } from '../../config/paths.ts';
import { ignoreMissing } from '../../system/errors.ts';
import { isInside } from '../../system/files.ts';
import { IS_WINDOWS, isOtherShare } from '../../system/windows.ts';
import { realPath } from '../real-path.ts';
import type { Execution, PreparedCall, ToolResult } from '../tool.ts';

/** The file or folder that a call names. */
export interface Target {
  /** Absolute, with links resolved. Permission is given for this path, and only this one is opened. */
  path: string;
  /** Absolute, with links as they are. */
  named: string;
  /** For messages. */
  shown: string;
}

export async function resolveTarget(given: string | undefined, cwd: string): Promise<Target> {
  const named = resolvePath(cwd, given ?? '.');
  if (IS_WINDOWS && isOtherShare(named, cwd))
    throw new Error(`${named} is on a network share or a device. Map it to a drive letter to use it.`);
  return { path: await realPath(named), named, shown: shownPath(named, cwd) };
}

export function shownPath(path: string, cwd: string): string {
  return isInside(cwd, path) ? relative(cwd, path).replaceAll(sep, '/') || '.' : path;
}

/** An approval can take minutes, and holds only for where the path led then. */
export async function assertUnmoved({ path, named, shown }: Target): Promise<void> {
  if ((await realPath(named)) !== path) {
    throw new Error(`${shown} now leads somewhere else than when this call was made. Nothing was done.`);
  }
}

/** A call that only reads `target`. Not even whether it exists is looked at before approval. */
export function reading(
  target: Target,
  read: (stats: Stats, execution: Execution) => Promise<ToolResult>,
): PreparedCall {
  return {
    effect: { kind: 'read', path: target.path, named: target.named },
    async execute(execution) {
      await assertUnmoved(target);
      const stats = await stat(target.path).catch(ignoreMissing);
      if (!stats) throw new Error(`${target.shown} does not exist.`);
      return read(stats, execution);
    },
  };
}

/** Opening a pipe or a device could block for ever. */
export function assertFile({ shown }: Target, stats: Stats): void {
  if (stats.isDirectory()) throw new Error(`${shown} is a folder, not a file.`);
  if (!stats.isFile()) throw new Error(`${shown} is not a regular file.`);
}

export function assertFolder({ shown }: Target, stats: Stats): void {
  if (!stats.isDirectory()) throw new Error(`${shown} is not a folder.`);
}

export function assertText({ shown }: Target, bytes: Buffer): void {
  if (/^(fffe|feff)/.test(bytes.toString('hex', 0, 2))) {
    throw new Error(
      `${shown} is UTF-16, and this tool works on UTF-8. Convert it first, with iconv for example.`,
    );
  }
  if (looksBinary(bytes)) throw new Error(`${shown} is a binary file.`);
}

const SNIFFED_BYTES = 8000;

export function looksBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, SNIFFED_BYTES).includes(0);
}
