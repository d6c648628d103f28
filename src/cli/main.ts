#!/usr/bin/env node
import { ConfigError } from '../core/config/problem.ts';
import { safeErrorText } from '../core/system/errors.ts';
import { didYouMean } from '../core/system/suggest.ts';
import { VERSION } from '../core/version.ts';
import { type Command, Exit, UsageError } from './command.ts';
import { call } from './commands/call.ts';
import { command } from './commands/command.ts';
import { run } from './commands/run.ts';
import { status } from './commands/status.ts';
import { tools } from './commands/tools.ts';
import { trust } from './commands/trust.ts';
import { columns, note, print, warn } from './output.ts';

const COMMANDS: Command[] = [run, call, command, tools, status, trust];

const HELP = `Berth ${VERSION}: a coding agent that runs your extensions, in the current folder.

Usage: berth COMMAND [OPTIONS]

${columns(COMMANDS.map(({ usage, summary }) => [usage, summary]))}

"berth COMMAND --help" lists a command's options.
Exit status: 0 it worked; 1 failed, blocked or cut short; 2 bad usage or configuration.`;

async function main([name, ...args]: string[]): Promise<Exit> {
  if (name === undefined) {
    note(HELP);
    return Exit.usage;
  }
  if (name === 'help' && args[0]) return main([args[0], '--help']);
  const answer = ['help', '--help', '-h'].includes(name) ? HELP : name === '--version' && VERSION;
  if (answer) {
    print(answer);
    return Exit.ok;
  }
  const chosen = COMMANDS.find((candidate) => candidate.name === name);
  if (chosen) return chosen.run(args);
  const meant = didYouMean(
    name,
    COMMANDS.map((candidate) => candidate.name),
  );
  throw new UsageError(
    `unknown command "${name}". ${meant ? `Did you mean "${meant}"?` : 'See "berth --help".'}`,
  );
}

process.exitCode = await main(process.argv.slice(2)).catch((error: unknown) => {
  warn(safeErrorText(error));
  return error instanceof ConfigError ? Exit.usage : Exit.failed;
});
