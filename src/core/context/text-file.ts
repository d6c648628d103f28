import { realpath } from 'node:fs/promises';
import { ProblemError } from '../config/problem.ts';
import { readUserFile } from '../config/user-file.ts';
import { isInside } from '../system/files.ts';
import { hasSecretName, startsWithPrivateKey } from '../tools/permissions/sensitive-paths.ts';

/** A place to look in. What somebody else wrote has a `fence`: the folder that its links must not leave. */
export interface Source {
  folder: string;
  fence?: string;
}

/** A file that goes to the model unasked, with plain line ends. Throws a `ProblemError`. */
export async function readContextFile(file: string, fence: string | undefined): Promise<string | undefined> {
  const refuse = (message: string): never => {
    throw new ProblemError({ file, line: 1, message });
  };
  const target = await realpath(file).catch(() => undefined);
  if (target === undefined) return undefined;
  if (fence !== undefined && !isInside(await realpath(fence), target)) refuse(`it leads outside ${fence}`);
  const text = await readUserFile(file);
  if (hasSecretName(target) || startsWithPrivateKey(text ?? '')) refuse('it leads to a file of secrets');
  return text?.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}
