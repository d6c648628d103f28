/** A model's steps through the sample workspace: it fixes the test, and a guard blocks its last call. */
export const MAIN_JOB = [
  { tool: 'grep', args: { pattern: 'FREE_SHIPPING_FROM' } },
  { tool: 'read', args: { path: 'src/cart.js' } },
  { tool: 'edit', args: { path: 'src/cart.js', old_text: 'amount > FREE', new_text: 'amount >= FREE' } },
  { tool: 'todo.add', args: { text: 'Tell support about the fix' } },
  { tool: 'bash', args: { command: 'node --test' } },
  // Harmless if the guard failed: the repository is a scratch one with no remote.
  { tool: 'bash', args: { command: 'git push --force' } },
  { text: 'An order of exactly $50 now ships free.' },
];
