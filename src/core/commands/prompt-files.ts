import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readContextFile, type Source } from '../context/text-file.ts';
import { safeErrorText } from '../system/errors.ts';
import { compareText, oneLine } from '../system/text.ts';
import type { SlashCommand } from './command.ts';

const FRONT_MATTER = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
/** Read by line, since other agents' prompt files have front matter that is not valid YAML. */
const DESCRIPTION = /^description:(?:[ \t]*[>|]-?)?\s*(["']?)(.+)\1/m;
const ENDING = /(\.prompt)?\.md$/i;

/** A command for each Markdown file in a folder. One that can't be read is listed too, and says why. */
export async function promptFiles({ folder, fence }: Source, prefix = ''): Promise<SlashCommand[]> {
  const files = (await readdir(folder).catch(() => [])).filter(
    (file) => ENDING.test(file) && !file.startsWith('.'),
  );
  const commands: SlashCommand[] = [];
  for (const file of files.sort(compareText)) {
    const path = join(folder, file);
    const read = async (): Promise<Template> => {
      const template = parseTemplate((await readContextFile(path, fence)) ?? '');
      if (!template.body) throw new Error(`${path} has no prompt in it.`);
      return template;
    };
    commands.push({
      name: prefix + file.replace(ENDING, '').replace(/\s+/g, '-').normalize(),
      kind: 'prompt',
      description: await read().then(({ description }) => description, safeErrorText),
      run: async (argument) => ({ prompt: fillIn((await read()).body, argument) }),
    });
  }
  return commands;
}

interface Template {
  description: string;
  body: string;
}

function parseTemplate(text: string): Template {
  const [head = '', frontMatter = ''] = FRONT_MATTER.exec(text) ?? [];
  const body = text.slice(head.length).trim();
  const firstLine = body.split('\n', 1).join('').replace(/^#+ /, '');
  return { body, description: oneLine(DESCRIPTION.exec(frontMatter)?.[2] ?? firstLine) };
}

/** What was typed is never dropped: with no place for it, it goes at the end. */
function fillIn(body: string, argument: string): string {
  const parts = body.split('$ARGUMENTS');
  return parts.length > 1 ? parts.join(argument) : [body, argument].filter(Boolean).join('\n\n');
}
