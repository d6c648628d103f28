import { open } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { plural } from '../../system/text.ts';
import { firstCharacters } from '../clip.ts';
import type { OpenDocuments } from '../documents.ts';
import type { Tool, ToolResult } from '../tool.ts';
import { defineTool, pathParameter, success } from './define.ts';
import { isCrOnly } from './line-endings.ts';
import { assertFile, assertText, reading, resolveTarget, type Target } from './target.ts';

const DEFAULT_LINES = 2000;
/** Leaves room for the note, so that the gate never has to cut a page. */
const PAGE_CHARACTERS = LIMITS.toolResultCharacters - 1000;
/** A longer line counts as several, so that `offset` can reach all of it. */
const LINE_CHARACTERS = 40_000;
const CHUNK_BYTES = 64 * 1024;

type Chunks = AsyncIterable<string> | Iterable<string>;

export function readTool(documents?: OpenDocuments): Tool {
  return defineTool({
    name: 'read',
    description: `Reads a text file, up to ${DEFAULT_LINES} lines at a time. A note at the end says how to read on.`,
    readOnly: true,
    parameters: {
      path: pathParameter,
      offset: z.int().min(0).optional().describe('The first line to show, counting from 1'),
      limit: z.int().min(1).optional().describe('How many lines to show'),
    },
    async prepare({ path, offset, limit = DEFAULT_LINES }, cwd) {
      const target = await resolveTarget(path, cwd);
      return reading(target, async (stats, { signal }) => {
        const first = offset || 1;
        const unsaved = documents?.unsavedText(target.path);
        if (unsaved !== undefined) return page([unsaved], first, limit);
        assertFile(target, stats);
        return page(textOf(target, signal), first, limit);
      });
    },
  });
}

/** Throws before the first chunk if the file is not text. */
async function* textOf(target: Target, signal: AbortSignal): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const file = await open(target.path);
  let crOnly = false;
  try {
    for (let isFirst = true; ; isFirst = false) {
      signal.throwIfAborted();
      const chunk = buffer.subarray(0, (await file.read(buffer)).bytesRead);
      if (chunk.length === 0) break;
      if (isFirst) {
        assertText(target, chunk);
        crOnly = isCrOnly(chunk);
      }
      const text = decoder.write(chunk);
      yield crOnly ? text.replace(/\r\n?/g, '\n') : text;
    }
    yield decoder.end();
  } finally {
    await file.close();
  }
}

async function page(chunks: Chunks, first: number, limit: number): Promise<ToolResult> {
  let text = '';
  let number = 0;
  for await (const lines of splitLines(chunks)) {
    for (const line of lines) {
      if (++number < first) continue;
      if (number >= first + limit || text.length + line.length > PAGE_CHARACTERS) {
        const split = text.endsWith('\n') ? '' : ' The last is so long that it counts as several.';
        return success(text, `Lines ${first}-${number - 1}.${split} Continue with offset=${number}.`);
      }
      text += number === 1 ? line.replace(/^\ufeff/, '') : line;
    }
  }
  if (first > Math.max(number, 1)) throw new Error(`The file has only ${plural(number, 'line')}.`);
  return success(text || '[The file is empty.]');
}

/** The lines that each chunk completes, with their endings as `\n`. */
async function* splitLines(chunks: Chunks): AsyncGenerator<string[]> {
  let rest = '';
  for await (const chunk of chunks) {
    const text = rest + chunk;
    const lines: string[] = [];
    let start = 0;
    for (;;) {
      const ahead = text.slice(start, start + LINE_CHARACTERS);
      const end = ahead.indexOf('\n') + 1;
      if (end === 0 && ahead.length < LINE_CHARACTERS) break;
      const line = end > 0 ? ahead.slice(0, end) : firstCharacters(ahead, LINE_CHARACTERS).replace(/\r$/, '');
      lines.push(line.endsWith('\r\n') ? `${line.slice(0, -2)}\n` : line);
      start += line.length;
    }
    rest = text.slice(start);
    yield lines;
  }
  if (rest) yield [rest];
}
