import { berthHome } from '../../core/config/paths.ts';
import { describeProblem } from '../../core/config/problem.ts';
import type { Runtime } from '../../core/runtime.ts';
import { oneLine } from '../../core/system/text.ts';
import { Approvals } from '../../core/trust/approvals.ts';
import { describeAccess, describeReview, diffOfReview, type Review } from '../../core/trust/review.ts';
import { defineCommand, Exit } from '../command.ts';
import { indent, note, print, warn } from '../output.ts';
import { confirm, converse, hasTerminal } from '../terminal.ts';
import { withRuntime } from '../with-runtime.ts';

export const trust = defineCommand({
  usage: 'trust',
  summary: 'Trust this folder, and approve its extensions, servers and settings as they are now',
  details: 'It shows what will run. On a terminal it then asks; elsewhere, running it is the approval.',
  arity: [0, 0],
  options: { revoke: { type: 'boolean', help: 'Take back the trust and every approval' } },
  async run(_, flags) {
    const folder = process.cwd();
    const approvals = new Approvals(berthHome(process.env), warn);
    if (flags.revoke) {
      await approvals.revoke(folder);
      print(`No longer trusted: ${folder}`);
      return Exit.ok;
    }
    return withRuntime({ assumeTrust: true }, async (runtime, signal) => {
      if (!(await approvePending(runtime, signal))) {
        note('Not approved.');
        return Exit.failed;
      }
      await approvals.trust(folder);
      const problems = [
        ...runtime.config.problems,
        ...runtime.mcp.problems,
        ...runtime.extensions.entries.flatMap(({ problem }) => problem ?? []),
      ];
      for (const problem of problems) warn(describeProblem(problem));
      print(`Trusted: ${folder}`);
      return Exit.ok;
    });
  },
});

async function approvePending(runtime: Runtime, signal: AbortSignal): Promise<boolean> {
  const seen = new Set<string>();
  // Approved settings can name further folders of extensions, which then need a round of their own.
  for (;;) {
    const reviews = runtime.pendingApprovals.filter(({ file }) => !seen.has(file));
    if (reviews.length === 0) return true;
    for (const review of reviews) {
      seen.add(review.file);
      print(await describe(review));
    }
    for (const access of describeAccess(reviews)) print(access);
    if (hasTerminal && !(await converse(signal, (ask) => confirm(ask, 'Approve?')))) return false;
    await runtime.approve(reviews);
  }
}

async function describe(review: Review): Promise<string> {
  const diff = review.changes ? [await diffOfReview(review)] : [];
  return [oneLine(review.title), ...[...describeReview(review), ...diff].map((text) => indent(text))].join(
    '\n',
  );
}
