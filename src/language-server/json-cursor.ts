import { createScanner, findNodeAtLocation, getLocation, parseTree } from 'jsonc-parser';
import type { Span } from '../core/config/problem.ts';
import { blankBom } from '../core/config/source.ts';
import { type Cursor, unquoted } from './cursor.ts';

interface Token extends Span {
  text: string;
}

export function jsonCursor(written: string, offset: number): Cursor | undefined {
  const text = blankBom(written);
  const around = tokensAround(text, offset);
  if (!around) return undefined;
  const { before, span, after } = around;
  const missingComma = before && !/^[{[,:]/.test(before.text) ? before.end : undefined;

  // With the comma put in and the half-typed word left out, the parser knows where it is.
  const head = text.slice(0, span.start) + (missingComma ? ',' : '');
  const { path: full, isAtPropertyKey } = getLocation(`${head}""`, head.length + 1);
  const parent = full.slice(0, -1);
  const root = parseTree(text, [], { allowTrailingComma: true });
  const siblings = ((root && findNodeAtLocation(root, parent))?.children ?? [])
    .filter((node) => node.offset !== span.start)
    .map((node): unknown => (node.type === 'property' ? node.children?.[0] : node)?.value)
    .filter((name) => typeof name === 'string');
  return {
    role: isAtPropertyKey ? 'key' : 'value',
    path: isAtPropertyKey ? parent : full,
    span,
    word: unquoted(text.slice(span.start, span.end)),
    hasValue: after?.text === ':',
    siblings: isAtPropertyKey || typeof full.at(-1) === 'number' ? siblings : [],
    missingComma,
    needsComma: after?.text.startsWith('"'),
  };
}

/** `undefined` in a comment, or in a string that a backslash has carried over a line. */
function tokensAround(
  text: string,
  offset: number,
): { before?: Token; span: Span; after?: Token } | undefined {
  let before: Token | undefined;
  let span: Span | undefined;
  const empty = { start: offset, end: offset };
  for (const token of tokensOf(text)) {
    const { start, end } = token;
    if (/^\/[/*]/.test(token.text)) {
      if (start < offset && offset <= end) return undefined;
    } else if (!span && start <= offset && offset <= end && /^[^{}[\]:,]/.test(token.text)) {
      if (token.text.includes('\n')) return undefined;
      // A string that is not closed runs on, over brackets that are not its own or into the next string.
      const tookNextQuote = token.text.startsWith('"') && offset === end - 1 && /\w/.test(text.charAt(end));
      if (tookNextQuote)
        return { before, span: { start, end: offset }, after: { start: offset, end, text: '"' } };
      span = { start, end: /^"(?!.*"$)/s.test(token.text) ? offset : end };
    } else if (span ?? start >= offset) {
      return { before, span: span ?? empty, after: token };
    } else {
      before = token;
    }
  }
  return { before, span: span ?? empty };
}

function* tokensOf(text: string): Generator<Token> {
  const scanner = createScanner(text);
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const [start, end] = [scanner.getTokenOffset(), scanner.getPosition()];
    const token = text.slice(start, end);
    if (token.trim()) yield { start, end, text: token };
  }
}
