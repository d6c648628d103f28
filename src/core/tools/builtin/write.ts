import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import type { OpenDocuments } from '../documents.ts';
import type { Tool } from '../tool.ts';
import { prepareChange } from './change.ts';
import { defineTool, pathParameter } from './define.ts';
import { isCrOnly } from './line-endings.ts';
import { resolveTarget } from './target.ts';

const BOM = '\ufeff';

export function writeTool(documents?: OpenDocuments): Tool {
  return defineTool({
    name: 'write',
    description:
      'Creates a file, with any folders it needs, or replaces all of one. To change part of a file, use edit.',
    readOnly: false,
    parameters: { path: pathParameter, content: z.string() },
    async prepare({ path, content }, cwd) {
      if (/[\\/]$/.test(path))
        throw new Error(`${path} names a folder. Write a file in it, which creates it.`);
      const target = await resolveTarget(path, cwd);
      const { shown } = target;
      return prepareChange(target, documents, ({ saved, unsaved }) => {
        if (unsaved !== undefined) {
          throw new Error(
            `${shown} has unsaved changes in the editor, which write would discard. Read it and use edit.`,
          );
        }
        if (!saved) return { bytes: Buffer.from(content), summary: `Created ${shown}.` };
        if (content.includes('\ufffd') && !isUtf8(saved)) {
          throw new Error(
            `${shown} has bytes that are not UTF-8, and \ufffd would take their place. Use edit.`,
          );
        }
        return { bytes: Buffer.from(inStyleOf(saved.toString(), content)), summary: `Replaced ${shown}.` };
      });
    },
  });
}

/** `read` shows neither a BOM nor CRLF or CR endings, so text that lacks them is no request to remove them. */
function inStyleOf(old: string, text: string): string {
  const crlf = old.includes('\r\n') && !/(?<!\r)\n/.test(old);
  const ending = crlf ? '\r\n' : isCrOnly(old) ? '\r' : '\n';
  const bom = old.startsWith(BOM) && !text.startsWith(BOM) ? BOM : '';
  return bom + (text.includes('\r') ? text : text.replaceAll('\n', ending));
}
