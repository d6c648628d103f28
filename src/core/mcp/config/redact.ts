import { withHidden } from '../../system/text.ts';

const MASK = '***';

/** Shorter values are too likely to be ordinary words of a message. */
const SHORTEST_SECRET = 6;

const SECRET_WORD = '(?:key|token|secret|password|passwd|authorization|credential|cookie|(?<![a-z])pat)s?';
const SECRET_NAME = new RegExp(`${SECRET_WORD}(?![a-z])`, 'i');

// The value holds no space, quote or shell syntax, so masking it cannot hide a command from a review.
const NAMED_SECRET = new RegExp(
  String.raw`((?:${SECRET_WORD}"?(?:=|: ?)|(?<!\S)--[\w-]{0,40}${SECRET_WORD} )"?(?:(?:Bearer|Basic|token) )?)(?!Bearer )([\w.+/=~%-]{${SHORTEST_SECRET},})`,
  'gi',
);
const URL_PASSWORD = /(:\/\/[^\s:/@]*:)((?!\$\{)[^\s/@;|`(]+)(?=@)/g;

/** Masks what is a secret by its place: `TOKEN=…`, `--api-key …`, a header, the password in a URL. */
export function maskSecrets(text: string): string {
  return text.replace(NAMED_SECRET, `$1${MASK}`).replace(URL_PASSWORD, `$1${MASK}`);
}

export type Redact = (text: string) => string;

type Named = Iterable<readonly [string, string | undefined]>;

/** The values with telling names, and the secrets that `text` holds. The longest comes first. */
export function secretsIn(named: Named, text: string): string[] {
  const found = [
    ...[...named].map(([name, value]) => (SECRET_NAME.test(name) ? value : undefined)),
    ...[NAMED_SECRET, URL_PASSWORD].flatMap((pattern) =>
      [...text.matchAll(pattern)].map((match) => match[2]),
    ),
  ];
  return [...new Set(found)]
    .flatMap((value = '') => (value.length >= SHORTEST_SECRET ? [value] : []))
    .sort((a, b) => b.length - a.length);
}

/** Hides them wherever they appear. */
export function redactor(named: Named, text: string): Redact {
  const secrets = secretsIn(named, text);
  return (message) => withHidden(message, secrets, MASK);
}
