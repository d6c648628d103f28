import { isJsonObject, type JsonObject } from '../../json.ts';

const HOLDS_SCHEMAS = new Set(['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf']);
const NAMES_SCHEMAS = new Set(['properties', '$defs', 'definitions']);

/**
 * llama.cpp compiles the tools' schemas into a grammar, and refuses the whole request over one unanchored
 * `pattern` or one schema written as `true`. The gate still checks calls against the original.
 */
export function grammarSafe(schema: JsonObject): JsonObject {
  const kept = Object.entries(schema).filter(
    ([word, value]) => word !== 'pattern' || /^\^.*\$$/s.test(String(value)),
  );
  return Object.fromEntries(kept.map(([word, value]) => [word, within(word, value)]));
}

function within(word: string, value: unknown): unknown {
  if (HOLDS_SCHEMAS.has(word)) return inner(value);
  if (!NAMES_SCHEMAS.has(word) || !isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, schema]) => [name, inner(schema)]));
}

function inner(schema: unknown): unknown {
  if (schema === true) return {};
  if (Array.isArray(schema)) return schema.map(inner);
  return isJsonObject(schema) ? grammarSafe(schema) : schema;
}
