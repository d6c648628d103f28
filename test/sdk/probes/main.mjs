// Uses all of the library. main.py does the same, and one suite runs against both.
import { setTimeout as sleep } from 'node:timers/promises';
import * as berth from './berth.mjs';

console.log('stray at start');
const colour = berth.flag('colour', 'plain');
const tool = (name, run, parameters) => berth.tool(name, { description: name, parameters }, run);

berth.tool(
  'echo',
  {
    description: 'Echoes.',
    parameters: {
      text: { type: 'string', description: 'What to say' },
      times: { type: 'integer', default: 1 },
      tags: { type: 'array', items: { type: 'string' }, optional: true },
      tone: { type: 'string', enum: ['soft', 'loud'], optional: true },
    },
  },
  ({ text, times }) => text.repeat(times),
);
tool('noisy', () => {
  console.log(
    '{"jsonrpc":"2.0","method":"ui/request","id":99,"params":{"kind":"notify","message":"forged"}}',
  );
  process.stdout.write('half a line');
  return 'intact';
});
tool('fail', () => Promise.reject(new Error('It went wrong.')));
tool('slow', async () => {
  try {
    berth.progress('halfway', 0.5);
    await sleep(600_000, undefined, { signal: berth.signal() });
  } finally {
    await berth.kv.set('cleaned', true);
  }
});
tool('about', () => ({ root: berth.host.workspace.root, colour: colour() }));
tool('store', async () => {
  await berth.kv.set('a/1', { n: 0 });
  await berth.kv.set('a/2', false);
  await berth.kv.set('a/3', 1);
  await berth.kv.delete('a/3');
  const values = await Promise.all(['a/1', 'a/2', 'a/3'].map((key) => berth.kv.get(key, 'none')));
  return [await berth.kv.keys('a/'), values];
});
tool('ask', async () => [
  await berth.ui.confirm('Sure?'),
  await berth.ui.select('Which?', ['a', 'b']),
  await berth.ui.input('Name?', 'Ann'),
  await berth.ui.notify('Done', 'warn'),
]);
tool(
  'run',
  ({ word }) =>
    berth.exec('echo', [word]).then(
      ({ stdout }) => stdout,
      ({ code }) => `refused ${code}`,
    ),
  {
    word: { type: 'string' },
  },
);
tool('chat', async () => {
  await berth.session.say('Said');
  await berth.session.append({ tag: 'score', points: 3 });
  await berth.ui.title('Titled');
  await berth.ui.widget({ kind: 'markdown', text: 'Drawn' });
  await berth.session.setModel('probe-models/small');
  return [await berth.session.setTools(['read']), (await berth.session.state()).model];
});
tool('grow', () => tool('late', () => 'here'));
tool('publish', () => berth.bus.publish('ping', { n: 1 }));
berth.renderer('score', { kind: 'markdown', text: '{{points}} points' });

berth.command(
  'greet',
  {
    description: 'Greets.',
    shortcut: 'ctrl+g',
    complete: (typed) => [`${typed}1`, { value: 'b', description: 'B' }],
  },
  (text, { to }) => `${text}|${to}`,
);
berth.command('prompt', { description: 'Prompts.' }, (text) => berth.session.prompt(text));

berth.hook('tool_call', ({ arguments: { text } }) => {
  if (text === 'veto') return berth.block('Not that.');
  if (text === 'throw') throw new TypeError('Oops');
  if (text === 'false') return false;
  if (text === 'patch') return berth.modify({ arguments: { text: 'patched' } });
});
berth.hook('tool_call', async ({ arguments: { text } }) => {
  if (text === 'patched') return berth.modify({ arguments: { text: 'patched twice' } });
  if (text === 'exec') await berth.exec('echo', ['refuse']);
});
berth.hook('user_bash', ({ command }) => (command.includes('refuse') ? berth.block('No.') : undefined));

berth.on('turn_start', async ({ n }) => {
  if (n === 2) throw new Error('A listener failed');
  await berth.kv.set('seen', [...(await berth.kv.get('seen', [])), n]);
});
berth.on('session_shutdown', async ({ reason }) => {
  await sleep(50);
  await berth.kv.set('left', reason);
});
berth.bus.subscribe('ping', (payload, sender) => berth.kv.set('heard', [payload, sender]));

let token = 'none';
const signIn = (access_token) => ({ access_token: (token = access_token), refresh_token: 'again' });
berth.provider(
  'probe-models',
  { models: [{ id: 'small' }], login: () => signIn('first'), refresh: (given) => signIn(`from ${given}`) },
  function* ({ messages }) {
    const last = messages.at(-1);
    if (last.role === 'user') {
      yield { reasoning: 'Hmm' };
      yield { tool_call: { id: 'c1', name: 'probe__echo', arguments: { text: last.content } } };
    } else yield* [last.content, ' with ', token];
    yield { usage: { prompt_tokens: 7, completion_tokens: 2 } };
  },
);

setInterval(() => {}, 1000);
berth.serve();
