export interface IgnoreRule {
  /** How many characters of an absolute path to drop, to get the path below the rule's own folder. */
  depth: number;
  pattern: RegExp;
  /** Matched against the path, not just the name. */
  anchored: boolean;
  foldersOnly: boolean;
  negated: boolean;
}

const TOKEN = /(?<=^|\/)\*\*+\/|\*+|\[[!^]?\]?(?:\\.|[^\]\\])*\]|\\.|./gsu;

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
      const pattern = compile(glob.replace(/\/\*\*+$/, '/**/*').replace(/^\//, ''));
      if (!pattern) return [];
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

/** Shell globs differ from git's in braces, brackets and `./`. As in git, a malformed one matches nothing. */
function compile(glob: string): RegExp | undefined {
  try {
    return new RegExp(`^${glob.replace(TOKEN, translate)}$`, 's');
  } catch {
    return undefined;
  }
}

function translate(token: string): string {
  if (token.startsWith('**') && token.endsWith('/')) return '(?:.*/)?';
  if (token.startsWith('*')) return '[^/]*';
  if (token === '?') return '[^/]';
  if (token === '[') throw new SyntaxError('The bracket is not closed.');
  if (token.startsWith('[')) return `(?!/)${token.replace(/^\[!/, '[^').replace(/^(\[\^?)\]/, '$1\\]')}`;
  return token.replace(/^\\(?=.)/s, '').replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
}
