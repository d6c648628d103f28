import { sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';

/** The patterns of one `.gitignore`, which speak of the paths below `folder`. */
export interface IgnoreFile {
  folder: string;
  patterns: Ignore;
}

export function parseIgnoreFile(folder: string, text: string): IgnoreFile {
  return { folder, patterns: matcher().add(text) };
}

/** `files` come from the folders above `path`, outermost first. The innermost with something to say decides. */
export function isIgnored(files: readonly IgnoreFile[], path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of files.toReversed()) {
    const { ignored, unignored } = patterns.test(route(folder, path, isFolder));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** For going into a folder that is not ignored. A file that was overruled about it must not ignore all within. */
export function entering(files: readonly IgnoreFile[], path: string): IgnoreFile[] {
  return files.map(({ folder, patterns }) => {
    const way = route(folder, path, true);
    const exception = `!/${way.replace(/[\\*?[\]]/g, '\\$&')}`;
    return { folder, patterns: patterns.ignores(way) ? matcher().add(patterns).add(exception) : patterns };
  });
}

function matcher(): Ignore {
  // Otherwise a file called `...` throws.
  return ignore({ ignorecase: false, allowRelativePaths: true });
}

function route(folder: string, path: string, isFolder: boolean): string {
  const below = path.slice(folder.length + Number(!folder.endsWith(sep))).replaceAll(sep, '/');
  return isFolder ? `${below}/` : below;
}
