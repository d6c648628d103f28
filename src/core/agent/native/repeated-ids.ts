import { isJsonObject, type JsonObject } from '../../json.ts';

/**
 * Some servers give every call of a turn the same id, and pi would merge them into one. The observer
 * returned takes such an id off each Chat Completions chunk before pi reads it, leaving the call's index.
 */
export function repeatedIdRemover(): (chunk: unknown) => void {
  const indexes = new Map<unknown, unknown>();
  return (chunk) => {
    for (const { delta } of objectsAt(chunk, 'choices'))
      for (const call of objectsAt(delta, 'tool_calls')) {
        if (!indexes.has(call.id)) indexes.set(call.id, call.index);
        else if (typeof call.index === 'number' && indexes.get(call.id) !== call.index) delete call.id;
      }
  };
}

function objectsAt(parent: unknown, field: string): JsonObject[] {
  const list = isJsonObject(parent) ? parent[field] : undefined;
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}
