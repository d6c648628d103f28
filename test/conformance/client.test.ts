import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { quote } from 'shell-quote';
import { expect, test } from 'vitest';
import { LOOPBACK_ONLY, referenceProgram } from '../support/mcp.ts';
import { scratchFolder } from '../support/scratch.ts';

const folder = scratchFolder();
const client = join(folder, 'client.mjs');

function conformance(...args) {
  const command = ['--import', LOOPBACK_ONLY, referenceProgram('conformance'), ...args];
  return new Promise((resolve) =>
    execFile(process.execPath, command, { cwd: folder }, (error, stdout, stderr) =>
      resolve({ passed: !error, output: stdout + stderr }),
    ),
  );
}

test(
  'the official client suite passes, but for the scenarios that the manual names',
  { timeout: 600_000 },
  async () => {
    await build({
      entryPoints: [fileURLToPath(import.meta.resolve('./client.ts'))],
      outfile: client,
      bundle: true,
      platform: 'node',
      format: 'esm',
      mainFields: ['module', 'main'],
      banner: {
        js: `import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url), __filename = import.meta.filename;`,
      },
    });
    const { output: listing } = await conformance('list', '--client');
    const scenarios = [...listing.matchAll(/^ +- (\S+)/gm)].map(([, name]) => name);
    const manual = readFileSync(join(import.meta.dirname, '../../docs/mcp.md'), 'utf8').split(
      '## Conformance',
    )[1];
    const named = scenarios.filter((name) => manual.includes(`| \`${name}\``));

    // One at a time: `sse-retry` measures a delay, and misses it on a busy machine.
    const failed = new Map();
    for (const scenario of scenarios) {
      const command = quote([process.execPath, client]);
      const { passed, output } = await conformance('client', '--command', command, '--scenario', scenario);
      if (!passed) failed.set(scenario, output);
    }

    const surprises = [...failed].filter(([name]) => !named.includes(name)).map(([, output]) => output);
    expect(surprises).toEqual([]);
    expect([...failed.keys()]).toEqual(named);
    expect(scenarios).toHaveLength(26);
    expect(scenarios.length - failed.size).toBeGreaterThanOrEqual(23);
  },
);
