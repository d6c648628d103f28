import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from './scratch.ts';

const program = (name: string): string => join(import.meta.dirname, '..', 'programs', name);

/** Copies of one rule, in the form that each agent takes. Each leaves a mark for every call that it is asked about. */
export class Guards {
  private readonly tallies: string[];

  constructor(
    count: number,
    private readonly startMs = 0,
  ) {
    const folder = scratch();
    this.tallies = Array.from({ length: count }, (_, index) => join(folder, `${index}`));
  }

  /** The arguments for Node that start each as an extension. */
  get argumentLists(): string[][] {
    return this.tallies.map((tally) => [program('guard.mjs'), tally, `${this.startMs}`]);
  }

  asExtensions(): Record<string, string> {
    const manifest = (name: string, args: string[]): string =>
      `name = "${name}"\nversion = "1.0.0"\n[run]\ncommand = "node"\nargs = ${JSON.stringify(args)}\n[capabilities]\nevents = ["tool_call"]\n`;
    return Object.fromEntries(
      this.argumentLists.map((args, index) => [
        `extensions/guard-${index}/extension.toml`,
        manifest(`guard-${index}`, args),
      ]),
    );
  }

  asCommandHooks(): object[] {
    return this.tallies.map((tally) => ({
      type: 'command',
      command: process.execPath,
      args: [program('hook.mjs'), tally],
    }));
  }

  /** Once they have ended: throws unless each was asked this often since the last check. */
  assertAsked(times: number): void {
    for (const tally of this.tallies) {
      assert.equal(readFileSync(tally).length, times, 'A guard was not asked about every call.');
      rmSync(tally);
    }
  }
}
