import {
  applyEdits,
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  modify,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { replaceFile, withFileLock } from '../system/files.ts';
import { type Problem, ProblemError } from './problem.ts';
import { lineAt, readUserFile } from './user-file.ts';

/** A JSON file as people write it: with comments, trailing commas or a BOM. */
export interface JsoncDocument {
  /** An empty object for a file that holds only comments or nothing. */
  value: unknown;
  /** A problem at `path`, or at the nearest of its parents that the file has. */
  problemAt(path: readonly PropertyKey[], message: string): Problem;
}

/** Throws a `ProblemError`. */
export function parseJsonc(file: string, text: string): JsoncDocument {
  const problem = (offset: number, message: string): Problem => ({
    file,
    line: lineAt(text, offset),
    message,
  });
  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    root = parseTree(blankBom(text), errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw new ProblemError(problem(0, 'the file is nested too deeply'));
  }
  if (errors[0]) throw new ProblemError(problem(errors[0].offset, describeSyntaxError(errors[0], text)));

  const repeated = root && repeatedKey(root);
  if (repeated) throw new ProblemError(problem(repeated.offset, `"${repeated.value}" is set twice`));

  return {
    value: root ? getNodeValue(root) : {},
    problemAt: (path, message) => problem(root ? nearestNode(root, path).offset : 0, message),
  };
}

/**
 * Sets one value by a minimal edit of a fresh read, under a lock. `change` is given the present value.
 * A file that does not parse is left as it is.
 */
export function editJsonc(
  file: string,
  path: JSONPath,
  change: (current: unknown) => unknown,
): Promise<void> {
  return withFileLock(file, async () => {
    const existing = await readUserFile(file);
    const text = existing ?? '';
    const current = path.reduce<unknown>(
      (parent, key) => (parent && typeof parent === 'object' ? Reflect.get(parent, key) : undefined),
      parseJsonc(file, text).value,
    );
    const edited = withValue(text, path, current, change(current));
    parseJsonc(file, edited);
    await replaceFile(file, edited, existing === undefined ? 0o600 : undefined);
  });
}

function withValue(text: string, path: JSONPath, current: unknown, value: unknown): string {
  // Appending item by item keeps the comments inside a list.
  if (Array.isArray(current) && Array.isArray(value) && current.every((item, i) => item === value[i])) {
    return value.slice(current.length).reduce<string>((sofar, item) => put(sofar, [...path, -1], item), text);
  }
  return put(text, path, value);
}

function put(text: string, path: JSONPath, value: unknown): string {
  const bom = text.startsWith('\ufeff') ? '\ufeff' : '';
  const body = text.slice(bom.length);
  const indent = /^[ \t]+(?=")/m.exec(body)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  return bom + applyEdits(body, modify(body, path, value, { formattingOptions }));
}

/** Keeps every offset where it was. */
function blankBom(text: string): string {
  return text.replace(/^\ufeff/, ' ');
}

function describeSyntaxError({ error, offset, length }: ParseError, text: string): string {
  const words = printParseErrorCode(error)
    .replace(/(?<=.)[A-Z]/g, ' $&')
    .toLowerCase();
  if (length === 0) return words;
  // Only the first character: the rest could be a key.
  return `${words} at ${JSON.stringify(text[offset])}`;
}

/** JSON lets the last of two equal keys win, which would drop a list of deny rules in silence. */
function repeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === 'property' ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    if (key) seen.add(key.value);
    const nested = repeatedKey(child);
    if (nested) return nested;
  }
  return undefined;
}

function nearestNode(root: Node, path: readonly PropertyKey[]): Node {
  const segments = path.filter((segment) => typeof segment !== 'symbol');
  const node = findNodeAtLocation(root, segments) ?? nearestNode(root, segments.slice(0, -1));
  return node.parent?.type === 'property' ? node.parent : node;
}
