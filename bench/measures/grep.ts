import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { bundledRipgrep } from '../../src/core/system/bundled.ts';
import { berth } from '../harness/agents.ts';
import { interleave, type Measure, median, timed } from '../harness/figures.ts';
import { runAgent } from '../harness/run.ts';
import { scratch } from '../harness/scratch.ts';

const FILES = 100_000;
const MATCHES = 50;
const PATTERN = 'needle_\\d+';

/** A whole turn with one `grep`, against ripgrep with its own defaults. */
export const measure: Measure = async () => {
  const filler = 'export const value = compute(input);\n'.repeat(25);
  const files = Array.from({ length: FILES }, (_, n) => [
    `part${Math.floor(n / 2500)}/module${Math.floor(n / 50)}/file${n}.ts`,
    n % (FILES / MATCHES) === 0 ? `${filler}needle_${n}\n` : filler,
  ]);
  const cwd = scratch(Object.fromEntries(files));
  const assertFound = (output: string): void =>
    assert.equal(output.match(/:26:needle_\d+/g)?.length, MATCHES);
  const agent = berth();

  const { ours, ripgrep } = await interleave(9, {
    async ours() {
      const arrivals: number[] = [];
      await runAgent(agent, cwd, ({ body, turn, elapsedMs }) => {
        arrivals.push(elapsedMs);
        if (turn === 0) return { calls: [{ name: 'grep', input: { pattern: PATTERN } }] };
        assertFound(body.toString());
        return {};
      });
      const [asked = NaN, answered = NaN] = arrivals;
      return answered - asked;
    },
    ripgrep: () =>
      timed(async () => {
        const { stdout } = await promisify(execFile)(bundledRipgrep(), ['-n', PATTERN, '.'], {
          cwd,
          env: {},
        });
        assertFound(stdout);
      }),
  });
  const baseline = { name: 'ripgrep', value: median(ripgrep), atMost: 1.3 };
  return [{ name: 'grep on 100,000 files', unit: 'ms', value: median(ours), baseline }];
};
