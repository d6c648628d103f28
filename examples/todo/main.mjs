import { add, finish, openItems, show, showCount } from './list.mjs';
import { request, serve } from './rpc.mjs';

const label = ({ id, text }) => `#${id} ${text}`;
const required = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });

// What the agent can call, as `todo.add` and so on.
const tools = {
  add: {
    description: "Add an item to this project's todo list, which the user sees too.",
    parameters: required({ text: { type: 'string', minLength: 1, description: 'What is to be done' } }),
    run: async ({ text }) => ({ content: `Added ${label(await add(text))}` }),
  },
  list: {
    description: 'List the open todo items with their ids.',
    parameters: required({}),
    run: async () => ({ content: (await openItems()).map(label).join('\n') || 'Nothing to do.' }),
  },
  done: {
    description: 'Tick off a todo item.',
    parameters: required({ id: { type: 'integer', description: "The item's id" } }),
    async run({ id }) {
      const item = await finish(id);
      return item
        ? { content: `Done: ${label(item)}` }
        : { content: `No open item is #${id}.`, is_error: true };
    },
  },
};

// What a person can run. Each asks for what was not typed after its name.
const commands = {
  add: {
    description: 'Add a todo',
    async run(typed, ask) {
      const text = typed || (await ask({ kind: 'input', prompt: 'What is to be done?' })).text?.trim();
      return text ? tell(`Added ${label(await add(text))}`) : {};
    },
  },
  done: {
    description: 'Tick off a todo',
    async complete(partial) {
      const matches = (await openItems()).filter((item) =>
        label(item).toLowerCase().includes(partial.toLowerCase()),
      );
      return matches.map(({ id, text }) => ({ value: String(id), description: text }));
    },
    async run(typed, ask) {
      const options = (await openItems()).map(label);
      if (options.length === 0) return tell('Nothing to do.');
      const choice = typed || (await ask({ kind: 'select', prompt: 'Which one is done?', options })).value;
      if (!choice) return {};
      const item = await finish(Number(/^#?(\d+)\b/.exec(choice)?.[1]));
      if (!item) throw new Error(`"${choice}" is not the number of an open item.`);
      return tell(`Done: ${label(item)}`);
    },
  },
};

/** A notification where the host can show one, and otherwise the command's output. */
async function tell(message) {
  return (await show({ kind: 'notify', message })) ? {} : { content: message };
}

// JSON leaves the functions out.
const declare = (table) => Object.entries(table).map(([name, entry]) => ({ name, ...entry }));

serve({
  initialize() {
    // The host takes requests once it has this reply.
    setImmediate(() => showCount().catch(console.error));
    return {
      protocol_version: 1,
      extension: { name: 'todo', version: '1.0.0' },
      registrations: { tools: declare(tools), commands: declare(commands), hooks: [] },
    };
  },
  ping: () => ({}),
  shutdown: () => ({}),
  'tool/execute': ({ tool, arguments: args }) => tools[tool].run(args),
  'command/execute': ({ command, arguments: args }, signal) =>
    commands[command].run(args?.text?.trim(), (question) => request('ui/request', question, signal)),
  'command/complete': async ({ command, partial = '' }) => ({
    completions: (await commands[command].complete?.(partial)) ?? [],
  }),
});
