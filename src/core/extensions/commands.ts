import type { JsonObject } from '../json.ts';

const KEY_VALUE = /(?<!\S)([\p{L}_][\p{L}\p{N}_-]*)=(?:"([^"]*)"|'([^']*)'|(\S*))/gu;

/** What was typed after a command, as `text`, and each `key=value` or `key="a value"` in it. */
export function commandArguments(text: string): JsonObject {
  const pairs = [...text.matchAll(KEY_VALUE)].map(
    ([, key = '', doubleQuoted, singleQuoted, bare]) => [key, doubleQuoted ?? singleQuoted ?? bare] as const,
  );
  return { ...Object.fromEntries(pairs), text };
}
