// An extension that keeps the agent from secrets. Arguments: the file for its tally, and how long it takes to start.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const [tally, startMs] = process.argv.slice(2);
let asked = 0;

const methods = {
  initialize: () =>
    sleep(Number(startMs), {
      protocol_version: 1,
      extension: { name: 'guard', version: '1.0.0' },
      registrations: { hooks: ['tool_call'] },
    }),
  hook({ input }) {
    asked++;
    return input.arguments.path?.endsWith('.pem')
      ? { action: 'block', reason: 'A secret.' }
      : { action: 'continue' };
  },
  ping: () => ({}),
  shutdown() {
    writeFileSync(tally, '.'.repeat(asked));
    return {};
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, result: await methods[method](params) })}\n`);
});
