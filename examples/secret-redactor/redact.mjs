// Every repeat has an upper bound. That keeps the time linear, and a huge word from overflowing the stack.
const TOKENS = {
  'anthropic-key': /sk-ant-[\w-]{32,512}/,
  'openai-key': /sk-(?:(?:proj|svcacct|admin)-[\w-]{32,512}|[A-Za-z0-9]{32,512})/,
  'openrouter-key': /sk-or-v1-[a-f0-9]{32,512}/,
  'google-key': /AIza[\w-]{35}/,
  'aws-key-id': /A[KS]IA[A-Z0-9]{16}\b/,
  'github-token': /(?:gh[pousr]_[A-Za-z0-9]{36,512}|github_pat_\w{36,512})/,
  'gitlab-token': /glpat-[\w-]{20,512}/,
  'hugging-face-token': /hf_[A-Za-z0-9]{34,512}/,
  'npm-token': /npm_[A-Za-z0-9]{36,512}/,
  'slack-token': /xox[abeprs]-\d[A-Za-z0-9-]{20,512}/,
  'stripe-key': /[rs]k_(?:live|test)_[A-Za-z0-9]{24,512}/,
  jwt: /(?<!-)eyJ[\w-]{8,512}\.eyJ[\w-]{8,16384}\.[\w-]{16,2048}/,
};

// A token starts a word, or follows an escape such as the `\n` in a JSON string.
const WORD_START = String.raw`(?<!(?<!\\)\w)`;

/** @type {Record<string, RegExp>} */
const PATTERNS = {
  ...Object.fromEntries(
    Object.entries(TOKENS).map(([kind, { source }]) => [kind, new RegExp(WORD_START + source, 'g')]),
  ),
  'aws-secret': /(?<=secret_?access_?key["' :=]{1,8})[A-Za-z0-9/+]{40}/gi,
  // Not a placeholder such as `${PASSWORD}` or `<password>`.
  password: /(?<=:\/\/[\w.%+-]{0,64}:)[^\s/@"'$<{[][^\s/@"']{0,255}(?=@)/g,
};

const KEY_LABEL = '[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----';
const KEY_BLOCK = new RegExp(
  `-----BEGIN ${KEY_LABEL}[^]*?(?:(-----END ${KEY_LABEL})|(?=-----BEGIN )|$)`,
  'g',
);
const KEY_LINE = /[A-Za-z0-9+/]{40,8192}/g;

/** @param {string} kind */
const marker = (kind) => `[REDACTED:${kind}]`;

/** @param {string} text */
export const hasMarker = (text) => /\[REDACTED:[a-z-]{1,30}\]/.test(text);

/** @param {string} text */
export function redact(text) {
  return Object.entries(PATTERNS).reduce(
    (rest, [kind, pattern]) => rest.replace(pattern, marker(kind)),
    text.replace(KEY_BLOCK, redactKey),
  );
}

/**
 * Code that only names the header holds no key, and a key that was cut short has no end.
 * @param {string} block
 * @param {string} [end]
 */
function redactKey(block, end) {
  const withoutKeyLines = block.replace(KEY_LINE, marker('private-key'));
  return end && withoutKeyLines !== block ? marker('private-key') : withoutKeyLines;
}
