import { createInterface } from 'node:readline';
import { hasMarker, redact } from './redact.mjs';

const CONTINUE = { action: 'continue' };

const hooks = {
  tool_result(input) {
    const content = redact(input.content);
    return content === input.content ? CONTINUE : { action: 'modify', patch: { ...input, content } };
  },

  // The model has seen only the marker, so rewriting a file from memory would destroy the secret in it.
  tool_call({ tool, arguments: args }) {
    if (tool !== 'write' && tool !== 'edit') return CONTINUE;
    if (!hasMarker(args.content ?? args.new_text)) return CONTINUE;
    return {
      action: 'block',
      reason: 'This would replace a secret with its [REDACTED] marker. Edit around it.',
    };
  },
};

const methods = {
  initialize: () => ({
    protocol_version: 1,
    extension: { name: 'secret-redactor', version: '1.0.0' },
    registrations: { hooks: Object.keys(hooks) },
  }),
  hook: ({ hook, input }) => hooks[hook]?.(input) ?? CONTINUE,
  ping: () => ({}),
  shutdown: () => ({}),
};

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  // A notification. Requests are answered at once, so `$/cancel` never finds one to stop.
  if (id === undefined) return;
  const reply = Object.hasOwn(methods, method)
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: `Unknown method ${method}` } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  if (method === 'shutdown') process.stdin.destroy();
});
