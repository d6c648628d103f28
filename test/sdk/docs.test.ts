import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'shell-quote';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths.ts';
import { PARAMS, RESULTS } from '../../src/core/extensions/protocol.ts';
import { cli } from '../support/cli.ts';
import { writeFiles } from '../support/scratch.ts';
import { codeBlocks } from './code-blocks.ts';

const ENDING = /^berth\.serve\(\)|^if __name__|$(?![^])/m;

test('the tutorial, step by step', { timeout: 120_000 }, async () => {
  const { berth, userExtensions } = cli();
  const dir = join(userExtensions, 'house-rules');
  const blocks = codeBlocks('tutorial.md');
  expect(blocks.length).toBeGreaterThan(10);

  async function type(step: string) {
    const [line, ...shown] = step.trimEnd().split('\n');
    const { code, stdout, stderr } = await berth(...(parse(line) as string[]));
    const expected = shown.join('\n').replace(/…$/, '');
    expect({ line, code, output: stdout + stderr }).toEqual({
      line,
      code: /^(Blocked|The guard)/.test(expected) ? 1 : 0,
      output: expect.stringContaining(expected),
    });
  }
  function add(file: string, code: string) {
    writeFiles(dir, {
      [file]: readFileSync(join(dir, file), 'utf8').replace(ENDING, (end) => `${code}\n${end}`),
    });
  }
  function expectOwnTestsToPass() {
    const { stdout } = spawnSync('node', ['--test', '--test-reporter=tap'], { cwd: dir, encoding: 'utf8' });
    expect(stdout).toContain('# pass 4\n# fail 0');
  }

  for (const { language, file, code } of blocks) {
    if (language === 'console') for (const step of code.split(/^\$ berth /m).slice(1)) await type(step);
    else add(file, code);
    if (file.includes('test')) expectOwnTestsToPass();
  }
});

test("the reference's guard in shell and jq blocks a call, and passes the check", async () => {
  const { berth, userExtensions } = cli();
  const dir = join(userExtensions, 'no-push');
  for (const { file, code } of codeBlocks('protocol.md')) writeFiles(dir, { [file]: code });
  expect(await berth('call', 'bash', '{"command": "echo git push"}')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Blocked by the extension "no-push": Leave pushing to the user.'),
  });
  expect(await berth('call', 'bash', '{"command": "echo git pull"}')).toMatchObject({ code: 0 });
  expect(await berth('ext', 'check', dir)).toMatchObject({ code: 0 });
});

test('the reference names every method', () => {
  const page = readFileSync(join(ROOT, 'docs/protocol.md'), 'utf8');
  expect(Object.keys({ ...PARAMS, ...RESULTS }).filter((method) => !page.includes(`\`${method}`))).toEqual(
    [],
  );
});

test.each([
  ['js', 'mjs'],
  ['python', 'py'],
])("the libraries' page has a working sample in %s", async (language, suffix) => {
  const { berth, userExtensions } = cli();
  await berth('ext', 'new', 'sample', '--lang', language);
  const { code } = codeBlocks('libraries.md').find((block) => block.language === language)!;
  writeFiles(userExtensions, { [`sample/main.${suffix}`]: code });
  expect((await berth('call', 'sample.shout', '{"text": "hi"}')).stdout).toBe('HI!\n');
  expect(await berth('ext', 'check', join(userExtensions, 'sample'))).toMatchObject({ code: 0 });
});
