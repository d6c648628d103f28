import { generateKeyPairSync } from 'node:crypto';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { builtIn, loadExample } from './load.ts';

const host = await loadExample('secret-redactor');
afterAll(() => host.shutdownAll());

async function shown(content: string) {
  const outcome = await host.runHook('tool_result', {
    tool: 'read',
    arguments: {},
    content,
    is_error: false,
  });
  return outcome.kind === 'proceed' ? outcome.value.content : outcome.reason;
}

const made = (prefix: string, length: number, filler = 'aB3') =>
  prefix + filler.repeat(length).slice(0, length);

const TOKENS = [
  ['anthropic-key', made('sk-ant-api03-', 90)],
  ['openai-key', made('sk-proj-', 90)],
  ['openai-key', made('sk-', 48)],
  ['openrouter-key', made('sk-or-v1-', 64, 'a1')],
  ['google-key', made('AIza', 35)],
  ['aws-key-id', made('AKIA', 16, 'A2')],
  ['github-token', made('ghp_', 36)],
  ['github-token', made('github_pat_', 82)],
  ['gitlab-token', made('glpat-', 20)],
  ['hugging-face-token', made('hf_', 34)],
  ['npm-token', made('npm_', 36)],
  ['slack-token', made('xoxb-1234-', 30)],
  ['stripe-key', made('sk_live_', 24)],
  ['jwt', [made('eyJ', 20), made('eyJ', 30), made('', 43)].join('.')],
];

test.each(TOKENS)('hides a token of the kind %s, and nothing round it', (kind, token) =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom('', 'KEY=', 'Bearer ', '"', 'é ', '"one\\n', 'a\r\n'),
      fc.constantFrom('', '"', ', b', '\r\n'),
      async (before, after) => {
        expect(await shown(before + token + after)).toBe(`${before}[REDACTED:${kind}]${after}`);
      },
    ),
    { numRuns: 20 },
  ),
);

test('hides secrets that only their place gives away', async () => {
  expect(await shown('postgres://app:s3cret!@db/app')).toBe('postgres://app:[REDACTED:password]@db/app');
  expect(await shown(made('AWS_SECRET_ACCESS_KEY = ', 40))).toBe(
    'AWS_SECRET_ACCESS_KEY = [REDACTED:aws-secret]',
  );
});

test('hides a private key, whole or cut short', async () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const key = String(privateKey.export({ type: 'pkcs8', format: 'pem' }));
  expect(await shown(`a\n${key}b\n${key}`)).toBe('a\n[REDACTED:private-key]\nb\n[REDACTED:private-key]\n');
  const [header, firstLine] = key.split('\n');
  expect(await shown(`1\t${header}\n2\t${firstLine}`)).toBe(`1\t${header}\n2\t[REDACTED:private-key]`);
});

test.each([
  'class="task-list-item-with-a-very-long-name-indeed sk-loading-spinner-with-a-very-long-name"',
  'commit 0123456789abcdef0123456789abcdef01234567',
  'http://localhost:8080/@scope/name postgres://app:${PASSWORD}@db',
  'const [head, foot] = ["-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"];',
])('leaves %j as it is', async (text) => {
  expect(await shown(text)).toBe(text);
});

// A pattern that took quadratic time would run past the hook's time limit, and the token would get through.
test.each(['eyJ-', '-----BEGIN PRIVATE KEY-----', '://a:', 'sk-', 'a'])(
  'finds a token after a megabyte of %j',
  async (bait) => {
    const content = await shown(`${bait.repeat(1e6 / bait.length)} ${made('ghp_', 36)}`);
    expect(content.slice(-30)).toContain('[REDACTED:github-token]');
  },
);

test('survives a word of ten megabytes', async () => {
  const content = await shown(`sk-ant-${'a'.repeat(1e7)}`);
  expect(content.slice(0, 30)).toContain('[REDACTED:anthropic-key]');
});

test('keeps a marker from being written in place of its secret', async () => {
  const edit = (new_text: string) =>
    host.runToolCallHook(builtIn('edit'), { path: '.env', old_text: 'a', new_text });
  const write = host.runToolCallHook(builtIn('write'), { path: '.env', content: 'A=[REDACTED:jwt]' });
  expect(await write).toMatchObject({ kind: 'blocked', broken: false });
  expect(await edit('A=[REDACTED:jwt]')).toMatchObject({ kind: 'blocked', broken: false });
  expect(await edit('A=1')).toMatchObject({ kind: 'proceed' });
});
