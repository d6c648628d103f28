export interface FileReference {
  path: string;
  /** Counted from 1. */
  line?: number;
}

const REFERENCE = /^([\p{L}\p{N}_./~@+[\]()-]+?)(?:(?::|#L)(\d{1,7})(?:[:-]L?\d+)?)?$/u;
const HAS_EXTENSION = /\.[a-z][a-z\d]{0,9}$/i;
/** Without a folder or a line, only the ending tells `cart.ts` from `cart.total`. */
const USUAL_EXTENSION =
  /\w\.([cm]?[jt]sx?|jsonc?|md|py|rs|go|java|kt|rb|php|cs|cpp|hpp|swift|s?css|html|vue|svelte|toml|ya?ml|sh|sql|txt)$/;
const MAX_CHARACTERS = 300;

/** Reads `src/a.ts`, `a.ts:12`, `a.ts:12:3`, `a.ts:12-20` and `a.ts#L12`. */
export function fileReference(text: string): FileReference | undefined {
  const [, path, line] = (text.length <= MAX_CHARACTERS && REFERENCE.exec(text)) || [];
  if (!path || path.startsWith('//')) return undefined;
  const isFile = path.includes('/') ? HAS_EXTENSION.test(path) || line : USUAL_EXTENSION.test(path);
  return isFile ? { path, line: Number(line) || undefined } : undefined;
}
