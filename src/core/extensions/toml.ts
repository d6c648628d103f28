import { type AST, ParseError, parseTOML } from 'toml-eslint-parser';
import { ProblemError } from '../config/problem.ts';
import type { JsonObject } from '../json.ts';

type Path = readonly PropertyKey[];

export interface TomlDocument {
  value: JsonObject;
  /** The line of the value at `path` or, if there is none, of the table that should hold it. */
  lineOf(path: Path): number;
}

/**
 * Throws a `ProblemError`. The parser's own conversion is of no use here: it forgets lines, and a
 * `[__proto__]` table makes it write to `Object.prototype`.
 */
export function parseToml(file: string, text: string): TomlDocument {
  const root = new Entry(1);
  try {
    for (const node of parseTOML(text.replace(/^\ufeff/, '')).body[0].body) root.add(node);
    return { value: root.toTable(), lineOf: (path) => root.lineOf(path) };
  } catch (error) {
    if (error instanceof ParseError) {
      throw new ProblemError({ file, line: error.lineNumber, message: `invalid TOML: ${error.message}` });
    }
    if (!(error instanceof RangeError)) throw error;
    // The parser ran out of stack, and does not say where.
    const message = 'a value is too long or nested too deeply';
    throw new ProblemError({ file, line: longestLine(text), message });
  }
}

function longestLine(text: string): number {
  const lengths = text.split('\n').map((line) => line.length);
  return lengths.indexOf(lengths.reduce((a, b) => Math.max(a, b))) + 1;
}

/** A table, an array (its keys are numbers) or a plain value, with the line where it starts. */
class Entry {
  private readonly children = new Map<PropertyKey, Entry>();
  private leaf: unknown;

  constructor(private readonly line: number) {}

  add(node: AST.TOMLTable | AST.TOMLKeyValue): void {
    const { line } = node.loc.start;
    if (node.type === 'TOMLTable') {
      const table = this.at(node.resolvedKey, line);
      for (const pair of node.body) table.add(pair);
    } else {
      const path = node.key.keys.map((key) => (key.type === 'TOMLBare' ? key.name : key.value));
      this.at(path, line).fill(node.value);
    }
  }

  lineOf([key, ...rest]: Path): number {
    return (key === undefined ? undefined : this.children.get(key)?.lineOf(rest)) ?? this.line;
  }

  toTable(): JsonObject {
    return Object.fromEntries([...this.children].map(([key, child]) => [key, child.toValue()]));
  }

  toValue(): unknown {
    if (this.children.has(0)) return [...this.children.values()].map((child) => child.toValue());
    return this.leaf ?? this.toTable();
  }

  fill(node: AST.TOMLContentNode): void {
    if (node.type === 'TOMLInlineTable') {
      for (const pair of node.body) this.add(pair);
    } else if (node.type === 'TOMLArray') {
      this.leaf = [];
      node.elements.forEach((element, index) => this.at([index], element.loc.start.line).fill(element));
    } else {
      this.leaf = node.value;
    }
  }

  private at(path: Path, line: number): Entry {
    return path.reduce<Entry>((parent, key) => {
      const child = parent.children.get(key) ?? new Entry(line);
      parent.children.set(key, child);
      return child;
    }, this);
  }
}
