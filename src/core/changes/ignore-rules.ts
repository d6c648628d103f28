import picomatch from 'picomatch';

export interface IgnoreRule {
  /** How many characters of an absolute path to drop, to get the path below the rule's own folder. */
  depth: number;
  pattern: RegExp;
  /** Matched against the path, not just the name. */
  anchored: boolean;
  foldersOnly: boolean;
  negated: boolean;
}

const AS_GIT = { dot: true, nobrace: true, noextglob: true, nonegate: true, posix: true, windows: false };

/** The rules of a `.gitignore` in `folder`. */
export function parseIgnoreRules(folder: string, text: string): IgnoreRule[] {
  const depth = folder.replace(/[\\/]$/, '').length + 1;
  return text
    .replace(/^\ufeff/, '')
    .split(/\r?\n/)
    .flatMap((written) => {
      const line = written.replace(/(?<![\\ ]) +$/, '');
      const negated = line.startsWith('!');
      const glob = line.slice(Number(negated)).replace(/\/$/, '');
      if (line.startsWith('#') || /^\/?$/.test(glob)) return [];
      const plain = glob
        .replace(/^\//, '')
        // `a/**` is what lies in `a`, and not `a` itself.
        .replace(/\/\*\*$/, '/**/*')
        .replace(/\\.|[()|+"]/g, (mark) => (mark.length > 1 ? mark : `\\${mark}`));
      const pattern = picomatch.makeRe(plain, AS_GIT);
      return { depth, pattern, anchored: glob.includes('/'), foldersOnly: line.endsWith('/'), negated };
    });
}

/** `rules` come from the folders above `path`, outermost first. */
export function isIgnored(rules: readonly IgnoreRule[], path: string, isFolder: boolean): boolean {
  const route = process.platform === 'win32' ? path.replaceAll('\\', '/') : path;
  const name = route.slice(route.lastIndexOf('/') + 1);
  const deciding = rules.findLast(
    ({ depth, pattern, anchored, foldersOnly }) =>
      (isFolder || !foldersOnly) && pattern.test(anchored ? route.slice(depth) : name),
  );
  return deciding?.negated === false;
}
