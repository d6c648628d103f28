import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.ts';

/** The fenced blocks of a page in docs/. One that belongs in a file names it after its language. */
export function codeBlocks(page: string) {
  const fences = readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(/^```(\w+) ?(.*)\n([^]*?)^```$/gm);
  return Array.from(fences, ([, language, file, code]) => ({ language, file, code }));
}
