// Saving this file reloads the extension. console.log writes to its log, and `node --test` runs its test.
import * as berth from './berth.mjs';

// A guard is asked before every tool call. To see it work, ask the agent to run: echo forbidden
berth.hook('tool_call', ({ tool, arguments: args }) => {
  if (tool === 'bash' && args.command.includes('forbidden')) {
    return berth.block('That word is not allowed in a command.');
  }
});

// A tool is for the agent, which knows this one as my-extension.hello.
berth.tool(
  'hello',
  {
    description: 'Greet someone by name.',
    parameters: { name: { type: 'string', description: 'Who to greet', default: 'world' } },
  },
  ({ name }) => `Hello, ${name}!`,
);

// A command is for you. Type /my-extension.greet in the chat.
berth.command('greet', { description: 'Say hello' }, async (text) => {
  const name = text || (await berth.ui.input('What is your name?'));
  return `Hello, ${name || 'stranger'}!`;
});

berth.serve();
