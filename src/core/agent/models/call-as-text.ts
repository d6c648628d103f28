import { wireName } from '../wire.ts';

const WRITTEN_CALL =
  /"name"\s*:\s*"([\w-]{1,64})"\s*,\s*"(?:arguments|parameters)"\s*:|<function=([\w-]{1,64})>/g;

/**
 * A warning if an answer spells out a call of an offered tool, as happens when the server does not know
 * the model's format. Such text is never run: it may be quoted from a file.
 */
export function callAsTextWarning(text: string, offered: readonly { name: string }[]): string | undefined {
  const written = new Set([...text.matchAll(WRITTEN_CALL)].map(([, json, xml]) => json ?? xml));
  const tool = offered.find(({ name }) => written.has(wireName(name)));
  return (
    tool &&
    `The model wrote a call of ${tool.name} as text, so it did not run. If it meant to make one, choose a model and a chat template that support tools.`
  );
}
