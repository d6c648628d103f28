// Events for a chat that has one of everything.
const usage = { input: 18_400, output: 920, cost: 0.21 };

export const prompt = (id: string, text: string, more = {}) => ({ type: 'user_message', id, text, ...more });
export const answer = (text: string, thinking = '') => ({ type: 'message_end', text, thinking, usage });
export const result = (more = {}) => ({
  type: 'result',
  stopReason: 'done',
  text: 'Done.',
  error: null,
  usage,
  ...more,
});
const start = (callId: string, tool: string, args: object) => ({
  type: 'tool_start',
  callId,
  tool,
  arguments: args,
  caller: 'agent',
});
export const call = (callId: string, tool: string, args: object, outcome = {}) => [
  start(callId, tool, args),
  { type: 'tool_end', callId, status: 'ok', content: 'Done.', ...outcome },
];

const diff = `@@ -11,3 +11,3 @@
 export function shipping(total) {
-  return total > 50 ? 0 : 5;
+  return total >= 50 ? 0 : 5;
 }
`;

export const EXPLANATION = `An order of **exactly 50** paid for shipping, since \`src/cart.js:12\` compared with \`>\`. It is now:

\`\`\`js
// Free from 50 on.
export function shipping(total) {
  return total >= 50 ? 0 : fee('<standard>');
}
\`\`\`

- The tests pass.
- See [the guide](https://example.com/guide) for other fees.`;

export const FINISHED = [
  { type: 'run_start' },
  prompt('p1', 'Why does an order of 50 pay for shipping? Fix it.', {
    attachments: [{ label: 'src/cart.js:8-14', text: '' }],
  }),
  answer('', 'The comparison may be strict.'),
  ...call('c1', 'grep', { pattern: 'shipping', path: 'src' }),
  ...call('c2', 'read', { path: 'src/cart.js' }),
  ...call('c3', 'edit', { path: 'src/cart.js' }, { details: { diff } }),
  ...call('c4', 'bash', { command: 'npm test' }),
  answer(EXPLANATION),
  result(),
];

const task = {
  status: 'running',
  currentTool: 'grep',
  toolCount: 4,
  turnDepth: 2,
  sessionId: 's',
  elapsedMs: 12_000,
  model: 'local/qwen3',
  usage,
};
const effect = { kind: 'write', path: '/shop/src/cart.js', diff };

export const BUSY = [
  { type: 'compaction', summary: 'Shipping was fixed.', tokensBefore: 164_000 },
  { type: 'run_start' },
  prompt('p2', 'Do the same for discounts'),
  start('c5', 'task', { prompt: 'Find every discount rule' }),
  { type: 'tool_progress', callId: 'c5', details: task },
  start('c6', 'bash', { command: 'npm test -- --coverage' }),
  {
    type: 'tool_progress',
    callId: 'c6',
    message: '\x1b[32m✔\x1b[0m adds an item\n✔ ships free from 50\n10%\r80%',
  },
  start('c7', 'edit', { path: 'src/cart.js' }),
  {
    type: 'approval_request',
    callId: 'c7',
    caller: 'agent',
    tool: 'edit',
    arguments: {},
    effect,
    rules: ['edit'],
  },
];

export const FAILED = [
  { type: 'run_start' },
  prompt('p3', 'Run the linter'),
  ...call(
    'c8',
    'bash',
    { command: 'npm run lint' },
    { status: 'error', content: 'Missing script: "lint"\n[The command exited with code 1.]' },
  ),
  ...call(
    'c9',
    'github.create_issue',
    { title: 'Add a linter' },
    { status: 'denied', content: 'The user denied this call.' },
  ),
  result({
    stopReason: 'error',
    text: '',
    error: 'anthropic answered 529. Try again later, or choose another model.',
  }),
];

export const BUSY_STATUS = {
  outgoing: [{ id: 'q', text: 'Then update the README', delivery: 'follow_up' }],
  meter: { contextTokens: 62_000, contextWindow: 200_000, usage },
};

export const CHANGES = [
  { path: '/shop/src/cart.js', shown: 'src/cart.js', status: 'modified', added: 1, removed: 1 },
  { path: '/shop/test/fees.test.js', shown: 'test/fees.test.js', status: 'added', added: 24, removed: 0 },
];
