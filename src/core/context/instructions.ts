import { join } from 'node:path';
import { ProblemError } from '../config/problem.ts';
import { readContextFile, type Source } from './text-file.ts';

const NAMES = ['AGENTS.md', 'CLAUDE.md'];
/** Every request carries it. */
const MAX_CHARACTERS = 64_000;

export interface Instructions {
  file: string;
  text: string;
}

/** Throws a `ProblemError`. */
export async function readInstructions({ folder, fence }: Source): Promise<Instructions | undefined> {
  for (const name of NAMES) {
    const file = join(folder, name);
    const text = (await readContextFile(file, fence))?.trim();
    if (!text) continue;
    if (text.length <= MAX_CHARACTERS) return { file, text };
    const limit = MAX_CHARACTERS.toLocaleString('en');
    throw new ProblemError({ file, line: 1, message: `it is over the limit of ${limit} characters` });
  }
  return undefined;
}
