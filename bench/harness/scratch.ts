import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFiles } from '../../test/support/scratch.ts';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'berth-bench-')));
process.on('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));

/** A new folder that holds `files`. It goes when the benchmark ends. */
export function scratch(files: Record<string, string> = {}): string {
  const folder = mkdtempSync(join(root, 'x'));
  writeFiles(folder, files);
  return folder;
}
