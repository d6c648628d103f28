import { readdir, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { ProblemError } from '../config/problem.ts';
import { lineAt } from '../config/user-file.ts';
import { ignoreMissing } from '../system/errors.ts';
import { isInside } from '../system/files.ts';
import { compareText, oneLine } from '../system/text.ts';
import { readContextFile, type Source } from './text-file.ts';

const MAX_DESCRIPTION_CHARACTERS = 1024;
const FRONT_MATTER = /^\s*---[ \t]*\n(?<yaml>(?:.*\n)*?)---[ \t]*(?:\n|$)/du;
/** People write prose here without quotes, as in `Use when: #12 fails`, which YAML would refuse or cut short. */
const LOOSE_VALUE = /(?<=^(?:description|argument-hint): +)[^\s"'|>].*$(?!\n[ \t])/gm;

// Other keys are other agents' business.
const frontMatterSchema = z.object({
  name: z.string().trim().optional(),
  description: z.string().trim().min(1),
  'disable-model-invocation': z.string().optional(),
});

export interface Skill {
  name: string;
  description: string;
  file: string;
  /** What the agent may read without asking, links resolved. */
  readable: string[];
}

/** The `SKILL.md` that each entry of a skills folder may hold. */
export async function skillFiles({ folder }: Source): Promise<string[]> {
  const names = (await readdir(folder).catch(ignoreMissing)) ?? [];
  return names.sort(compareText).map((name) => join(folder, name, 'SKILL.md'));
}

/** `undefined` if there is no such file, or it is not for a model to choose. Throws a `ProblemError`. */
export async function readSkill(file: string, fence: string | undefined): Promise<Skill | undefined> {
  const text = await readContextFile(file, fence);
  if (text === undefined) return undefined;
  const { name, description, 'disable-model-invocation': hidden } = await parseFrontMatter(file, text);
  if (hidden?.toLowerCase() === 'true') return undefined;

  const paths = await Promise.all([dirname(file), file].map((path) => realpath(path)));
  const bounds = fence && (await realpath(fence));
  return {
    name: oneLine(name || basename(dirname(file)), 64),
    description: oneLine(description, MAX_DESCRIPTION_CHARACTERS),
    file,
    readable: paths.filter((path) => !bounds || isInside(bounds, path)),
  };
}

async function parseFrontMatter(file: string, text: string): Promise<z.infer<typeof frontMatterSchema>> {
  const refuse = (message: string, line: number): never => {
    throw new ProblemError({ file, line, message });
  };
  const [start, end] =
    FRONT_MATTER.exec(text)?.indices?.groups?.yaml ??
    refuse('a skill starts with its description between two lines of ---', 1);
  const firstLine = lineAt(text, start);
  const yaml = text
    .slice(start, end)
    .replaceAll('\u00a0', ' ')
    .replace(LOOSE_VALUE, (value) => JSON.stringify(value.trim()));

  // The package is CommonJS, so a bundle gives it no named exports.
  const { parseDocument } = (await import('yaml')).default;
  // With this schema every value stays text, so a skill may be called 2024 or true.
  const document = parseDocument(yaml, { schema: 'failsafe', prettyErrors: false });
  const [error] = document.errors;
  if (error) refuse(error.message, firstLine - 1 + lineAt(yaml, error.pos[0]));
  return (
    frontMatterSchema.safeParse(document.toJS()).data ??
    refuse('write a description, and a name if any, as plain text', firstLine)
  );
}
