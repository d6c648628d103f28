// Runs in-host/suite.ts inside a real extension host, where `vscode` can be imported.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { format } from 'node:util';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { expect, inject, onTestFinished, test } from 'vitest';
import { ROOT } from '../../scripts/paths.ts';
import { launch, scratchProfile } from '../support/editor/launch.ts';
import { scratchFolder } from '../support/scratch.ts';

const WORKBENCH_CHATTER =
  /connection token|Creating a socket|reconnection-grace|additional builtin extensions|Service Worker|workbench contribution/;

test('the in-host suite passes', async () => {
  const desktop = inject('desktop');
  const suite = await bundleSuite();
  const exitCode = await (desktop ? runOnDesktop(suite, desktop) : runInCodeServer(suite));
  expect(exitCode).toBe(0);
});

/** VS Code hands a file the API of the extension whose folder it is in, so the bundle goes in dist/. */
async function bundleSuite() {
  const outfile = join(ROOT, 'dist', 'test', 'suite.cjs');
  await build({
    entryPoints: [join(import.meta.dirname, 'in-host', 'suite.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    external: ['vscode'],
  });
  return outfile;
}

function runOnDesktop(suite: string, vscodeExecutablePath: string) {
  const { profile, env } = scratchProfile({});
  return runTests({
    vscodeExecutablePath,
    extensionDevelopmentPath: ROOT,
    extensionTestsPath: suite,
    extensionTestsEnv: env,
    launchArgs: [scratchFolder(), ...profile.args],
  });
}

async function runInCodeServer(suite: string) {
  const { url, page, close } = await launch(scratchProfile({}));
  onTestFinished(close);
  const remote = (path: string) => `vscode-remote://${new URL(url).host}${pathToFileURL(path).pathname}`;
  const payload = JSON.stringify([
    ['extensionDevelopmentPath', remote(ROOT)],
    ['extensionTestsPath', remote(suite)],
  ]);
  const { promise: exitCode, resolve } = Promise.withResolvers<number>();
  await page.exposeFunction('codeAutomationExit', resolve);
  await page.exposeFunction('codeAutomationLog', (_level: string, args: unknown[]) => {
    const line = format(...args);
    if (!WORKBENCH_CHATTER.test(line)) process.stdout.write(`${line}\n`);
  });
  await page.goto(`${url}/?${new URLSearchParams({ folder: scratchFolder(), payload })}`);
  return exitCode;
}
