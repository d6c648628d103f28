// The ways to behave at one stage. Outside a request there is no `id`, and so nothing to answer.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';

const line = (frame) => `${JSON.stringify({ jsonrpc: '2.0', ...frame })}\n`;
const write = (data) => process.stdout.write(data);
export const send = (frame) => write(line(frame));
const stayAlive = () => setInterval(() => {}, 1000);
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

function well({ id, answer, commit }) {
  commit();
  if (id !== undefined) send({ id, result: answer });
}

/** In its own group, in a group of their own with no environment, and in a session of their own. */
function leaveChildren({ folder }) {
  const idle = 'trap "" TERM HUP; exec tail -f "$0"';
  const file = join(folder, 'idle');
  spawn('sh', ['-c', idle, file], { stdio: ['ignore', 'inherit', 'inherit'] });
  spawn('bash', ['-c', `set -m; env -i sh -c '${idle}' "$0" &`, file], { stdio: 'ignore' });
  spawn('sh', ['-c', idle, file], { stdio: 'ignore', detached: true });
}

/** One burst, or for as long as the folder holds a file called `flood`. */
const flood = (make, stream = process.stdout) =>
  async function (stage) {
    let count = 0;
    do {
      const burst = Array.from({ length: 300 }, () => make(stage, count++)).join('');
      await (stream.write(burst) ? nextTurn() : once(stream, 'drain'));
    } while (existsSync(join(stage.folder, 'flood')));
    well(stage);
  };

export const conduct = {
  well,
  exit: () => process.exit(3),
  'exit in mid-message'({ id, answer }) {
    write(line({ id, result: answer }).slice(0, -5));
    process.kill(process.pid, 'SIGKILL');
  },
  'exit and leave children'(stage) {
    leaveChildren(stage);
    process.exit(0);
  },
  'ignore signals and leave children'(stage) {
    leaveChildren(stage);
    for (const signal of ['SIGTERM', 'SIGHUP', 'SIGINT']) process.on(signal, () => {});
    conduct['stop reading'](stage);
  },
  'close stdout'() {
    stayAlive();
    process.stdout.write = () => true;
    closeSync(1);
  },
  'close stdin'(stage) {
    stayAlive();
    process.stdin.destroy();
    closeSync(0);
    well(stage);
  },
  'stop reading'({ input }) {
    stayAlive();
    input.removeAllListeners();
    input.pause();
  },
  hang: stayAlive,
  'get reloaded': () => {},
  'answer late': ({ id, answer, cancelled }) => cancelled(() => send({ id, result: answer })),
  'answer with the wrong id'({ id, answer }) {
    for (const wrong of [id + 1e6, id - 1, `x${id}`, null]) send({ id: wrong, result: answer });
  },
  'answer twice': ({ id, answer }) =>
    write(line({ id, error: { code: 1, message: 'no' } }) + line({ id, result: answer })),
  'answer in another shape': ({ id }) => send({ id, result: { action: 'yes', content: 7 } }),
  'answer too deep': ({ id, answer }) =>
    write(
      line({ id, result: { ...answer, deep: 0 } }).replace(
        '"deep":0',
        `"deep":${'['.repeat(9999)}${']'.repeat(9999)}`,
      ),
    ),
  async 'print an endless line'() {
    const piece = Buffer.alloc(1 << 20, 'x');
    for (let mib = 0; mib < 40; mib++) if (!write(piece)) await once(process.stdout, 'drain');
  },
  'print garbage'(stage) {
    write(Buffer.from('\xff\xfe\x00\x1b[2J{"id":\n{}\n[]\nnull\n{"jsonrpc":"2.0"}\n\r\n', 'latin1'));
    well(stage);
  },
  async 'split UTF-8'({ id, answer, commit }) {
    commit();
    for (const byte of Buffer.from(line({ id, result: answer }))) {
      write(Buffer.of(byte));
      if (byte > 127) await new Promise((resolve) => setTimeout(resolve, 1));
    }
  },
  'flood stderr': flood(() => 'e\n', process.stderr),
  'flood stdout': flood(() => 'o\n'),
  'flood logs': flood(({ isServer }) =>
    line({
      method: isServer ? 'notifications/message' : 'log',
      params: { level: 'info', message: 'm', data: 'm' },
    }),
  ),
  'flood progress': flood(({ isServer, params }, progress) =>
    isServer
      ? line({
          method: 'notifications/progress',
          params: { progressToken: params._meta.progressToken, progress },
        })
      : line({ method: 'tool/update', params: { call_id: params.call_id ?? '', message: 'on' } }),
  ),
  'flood notifications': flood(({ isServer }) =>
    isServer
      ? line({ method: 'notifications/tools/list_changed' })
      : line({ method: 'ui/request', params: { kind: 'notify', message: 'n' } }),
  ),
  'flood requests': flood(({ isServer }, count) =>
    line({ id: `r${count}`, method: isServer ? 'roots/list' : 'kv/get', params: { key: 'k' } }),
  ),
  'flood questions': flood(({ isServer }, count) =>
    isServer
      ? line({
          id: `q${count}`,
          method: 'elicitation/create',
          params: { message: 'q', requestedSchema: { type: 'object', properties: {} } },
        })
      : line({ id: `q${count}`, method: 'ui/request', params: { kind: 'confirm', prompt: 'q' } }),
  ),
  'flood registrations': flood((_, count) => {
    const commands = [{ name: `c${count}`, description: 'c' }];
    return line({
      method: 'registry/update',
      params: { commands, shortcuts: [{ key: 'ctrl+k', command: 'c0' }] },
    });
  }),
};
