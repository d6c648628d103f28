import { cutTo } from './text.ts';

const MAX_ERROR_CHARACTERS = 1000;

/**
 * A bounded description of a thrown value. Only its message or code is used: other fields of an
 * unknown object, such as a request's headers, may hold a secret.
 */
export function safeErrorText(error: unknown): string {
  return cutTo(MAX_ERROR_CHARACTERS, conventionalText(error));
}

function conventionalText(error: unknown): string {
  if (typeof error === 'string') return error;
  return stringField(error, 'message') || errorCode(error) || 'unknown error';
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return stringField(error, 'code');
}

function stringField(value: unknown, name: string): string | undefined {
  const field: unknown = typeof value === 'object' && value !== null ? Reflect.get(value, name) : undefined;
  return typeof field === 'string' ? field : undefined;
}

/** For `.catch`: a path that does not exist gives `undefined`, and any other failure stays one. */
export function ignoreMissing(error: unknown): undefined {
  const code = errorCode(error);
  if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
  throw error;
}

/** `undefined` if it throws. */
export function attempt<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}
