import * as z from 'zod';
import { plural } from '../../system/text.ts';
import type { OpenDocuments } from '../documents.ts';
import type { Tool } from '../tool.ts';
import { prepareChange } from './change.ts';
import { defineTool, pathParameter } from './define.ts';
import { replaceText } from './replace-text.ts';
import { assertText, resolveTarget } from './target.ts';

export function editTool(documents?: OpenDocuments): Tool {
  return defineTool({
    name: 'edit',
    description: 'Replaces text in a file. old_text must match exactly one place, unless replace_all is set.',
    readOnly: false,
    parameters: {
      path: pathParameter,
      old_text: z.string().min(1).describe('Exactly as read shows it, with its indentation'),
      new_text: z.string(),
      replace_all: z.boolean().optional(),
    },
    async prepare({ path, old_text: oldText, new_text: newText, replace_all: all = false }, cwd) {
      const target = await resolveTarget(path, cwd);
      return prepareChange(target, documents, ({ saved, unsaved }) => {
        const current = unsaved === undefined ? saved : Buffer.from(unsaved);
        if (!current) throw new Error(`${target.shown} does not exist. Use write to create it.`);
        assertText(target, current);
        const { bytes, count } = replaceText(current, { oldText, newText, all });
        return { bytes, summary: `Edited ${target.shown}: ${plural(count, 'replacement')}.` };
      });
    },
  });
}
