// JSON-RPC 2.0 on stdin and stdout, one message a line. Both sides make requests.
import { createInterface } from 'node:readline';

const METHOD_NOT_FOUND = -32601;
const INTERNAL_ERROR = -32603;
const CANCELLED = -32800;

const awaited = new Map();
const running = new Map();
let lastId = 0;

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

/** Asks the host. Aborting `signal` withdraws the request, which closes a question. */
export function request(method, params, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const id = ++lastId;
    const settle = ({ result, error }) => {
      if (!awaited.delete(id)) return false;
      if (error) reject(Object.assign(new Error(error.message), { code: error.code }));
      else resolve(result);
      return true;
    };
    awaited.set(id, settle);
    signal?.addEventListener('abort', () => {
      if (settle({ error: { code: CANCELLED, message: 'Cancelled' } }))
        send({ method: '$/cancel', params: { id } });
    });
    send({ id, method, params });
  });
}

/** Answers the host's requests with `handlers[method](params, signal)` until stdin closes. */
export function serve(handlers) {
  const lines = createInterface({ input: process.stdin });
  lines.on('line', (line) => {
    const message = JSON.parse(line);
    if (message.method === undefined) awaited.get(message.id)?.(message);
    else if (message.method === '$/cancel') running.get(message.params.id)?.abort();
    else if (message.id !== undefined) void answer(message, handlers);
  });
}

async function answer({ id, method, params }, handlers) {
  if (!Object.hasOwn(handlers, method)) {
    send({ id, error: { code: METHOD_NOT_FOUND, message: `Unknown method ${method}` } });
    return;
  }
  const controller = new AbortController();
  running.set(id, controller);
  try {
    send({ id, result: await handlers[method](params, controller.signal) });
  } catch (error) {
    send({
      id,
      error: { code: controller.signal.aborted ? CANCELLED : INTERNAL_ERROR, message: error.message },
    });
  } finally {
    running.delete(id);
    if (method === 'shutdown') process.stdin.destroy();
  }
}
