import { parseTree, stripComments } from 'jsonc-parser';
import { parseJsonc } from '../../config/jsonc.ts';
import { ProblemError } from '../../config/problem.ts';
import { blankBom } from '../../config/source.ts';
import type { JsonObject } from '../../json.ts';

/**
 * The text of a keybindings.json with `binding` last, unless it has it already. All that it held stays as and
 * where it was, also a comment after the last entry. Throws a `ProblemError`.
 */
export function withKeybinding(file: string, text: string, binding: JsonObject): string {
  const document = parseJsonc(file, text);
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const list = parseTree(blankBom(text), [], { allowEmptyContent: true });
  if (!list) return withKeybinding(file, `${text}${text.trim() && newline}[]${newline}`, binding);
  if (!Array.isArray(document.value))
    throw new ProblemError(document.problemAt([], 'expected a list of keybindings'));
  if (document.value.some((other) => JSON.stringify(other) === JSON.stringify(binding))) return text;

  const closing = list.offset + list.length - 1;
  const last = list.children?.at(-1);
  const afterLast = last ? last.offset + last.length : list.offset + 1;
  const between = text.slice(afterLast, closing);
  const comma = last && !stripComments(between).includes(',') ? ',' : '';
  const indent = /^[ \t]+(?=\{)/m.exec(text)?.[0] ?? '    ';
  const entry = JSON.stringify(binding, null, indent).split('\n');
  const lines = [between.trimEnd(), ...entry.map((line) => indent + line), text.slice(closing)];
  return text.slice(0, afterLast) + comma + lines.join(newline);
}
