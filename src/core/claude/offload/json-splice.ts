// Adds to and removes from JSON text. jsonc-parser's own `modify` reformats the neighbours of what it changes.
import { findNodeAtLocation, type JSONPath, type Node, parseTree } from 'jsonc-parser';

export function nodeAt(text: string, path: JSONPath): Node | undefined {
  const root = parseTree(text.replace(/^\ufeff/, ' '), [], { allowTrailingComma: true });
  return root && findNodeAtLocation(root, path);
}

/** Appends to an array or, with `key`, to an object, laid out like what is there. Only inserts. */
export function append(text: string, container: Node, value: unknown, key?: string): string {
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const { eol, unit } = styleOf(text);
  const inline = label + JSON.stringify(value);
  const onOwnLine = (indent: string): string =>
    `\n${label}${JSON.stringify(value, undefined, unit)}`.replaceAll('\n', eol + indent);

  const last = container.children?.at(-1);
  if (last) {
    const startsLine = spaceBefore(text, last.offset).includes('\n');
    const item = startsLine ? onOwnLine(indentAt(text, last.offset)) : ` ${inline}`;
    return splice(text, endOf(last), endOf(last), `,${item}`);
  }
  const indent = indentAt(text, container.offset);
  const item = container.length === 2 ? onOwnLine(indent + unit) + eol + indent : inline;
  return splice(text, container.offset + 1, container.offset + 1, item);
}

/** Undoes `append`, wherever among its neighbours the value now stands. Comments around it stay. */
export function remove(text: string, value: Node): string {
  const item = value.parent?.type === 'property' ? value.parent : value;
  const container = item.parent;
  if (!container?.children) return text;
  const previous = container.children[container.children.indexOf(item) - 1];
  const space = spaceBefore(text, item.offset);
  const start = item.offset - space.length;
  const rest = text.slice(endOf(item), endOf(container) - 1);
  if (space && start === container.offset + 1 && rest.trim() === '')
    return splice(text, start, endOf(container) - 1);

  // After a comment, the line break is what ends it.
  const followsComment = text.slice(previous ? endOf(previous) : container.offset, start).includes('//');
  const from = followsComment ? item.offset : start;
  const without = splice(text, from, endOf(item));
  const gap = previous ? endOf(previous) : from;
  const comma = COMMA.exec(without.slice(gap))?.[0].length;
  return comma === undefined ? without : splice(without, gap + comma - 1, gap + comma);
}

/** The next comma, if only space and comments come before it. */
const COMMA = /^(?:\s|\/\/[^\r\n]*[\r\n]|\/\*(?:(?!\*\/)[^])*\*\/)*,/;

export function replace(text: string, node: Node, value: unknown): string {
  const { eol, unit } = styleOf(text);
  const written = JSON.stringify(value, undefined, unit).replaceAll('\n', eol + indentAt(text, node.offset));
  return splice(text, node.offset, endOf(node), written);
}

function styleOf(text: string): { eol: string; unit: string } {
  return { eol: text.includes('\r\n') ? '\r\n' : '\n', unit: /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ' };
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
}

function spaceBefore(text: string, offset: number): string {
  return text.slice(text.slice(0, offset).trimEnd().length, offset);
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function splice(text: string, start: number, end: number, inserted = ''): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
