import { describeProblem } from '../../core/config/problem.ts';
import { describeOutage } from '../../core/mcp/availability.ts';
import { plural } from '../../core/system/text.ts';
import { defineCommand, Exit } from '../command.ts';
import { print, warn } from '../output.ts';
import { VERBOSE_OPTION, withRuntime } from '../with-runtime.ts';

export const mcpLogin = defineCommand({
  usage: 'mcp login NAME',
  summary: 'Sign in to an MCP server',
  details: 'It prints an address to open in a browser on this machine, and waits for you to sign in there.',
  arity: [1, 1],
  options: {
    forget: { type: 'boolean', help: "Sign out: forget the server's tokens and the answers to its inputs" },
    ...VERBOSE_OPTION,
  },
  run: ([name = ''], flags) =>
    withRuntime(flags, async ({ mcp }, signal) => {
      for (const problem of mcp.fileProblems) warn(describeProblem(problem));
      if (flags.forget) {
        await mcp.signOut(name);
        print(`Signed out of ${name}.`);
        return Exit.ok;
      }
      await mcp.signIn(name, signal);
      const entry = mcp.find(name);
      if (entry?.lastError) throw new Error(describeOutage(entry, entry.lastError));
      print(`Signed in to ${name}, which has ${plural(entry?.tools.length ?? 0, 'tool')}.`);
      return Exit.ok;
    }),
});
