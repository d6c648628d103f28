import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { install, SOON } from '../sdk/install.ts';
import { scratchFolder } from '../support/scratch.ts';
import { example } from './load.ts';

test('keys choose a file, show its diff, and stage and unstage only that one', async () => {
  const workspace = scratchFolder({ '*.txt': 'star\n', 'é b.txt': 'bee\n' });
  const git = (...args: string[]) => execFileSync('git', args, { cwd: workspace, encoding: 'utf8' });
  git('init', '--quiet');
  const { runtime, host, events } = await install([example('git-stage')], { workspace, answer() {} });
  const expectPanel = (key: string, text: RegExp) => {
    host.pressWidgetKey('git-stage', 'stage', key);
    return expect.poll(() => events('widget').at(-1).text, SOON).toMatch(text);
  };

  await runtime.runCommand('git-stage', 'review', '');
  await expectPanel('s', /1 of 2 staged[^]*\+star/);
  expect(git('ls-files')).toBe('*.txt\n');
  await expectPanel('s', /0 of 2 staged/);
  await expectPanel('ArrowDown', /▸ \| é b.txt \| new[^]*\+bee/);
  await expectPanel('q', /^$/);
  expect(git('ls-files')).toBe('');
});

test('it runs no git in a folder that is not trusted, and says when there is no repository', async () => {
  const review = async (trusted: boolean) =>
    (await install([example('git-stage')], { trusted })).runtime.runCommand('git-stage', 'review', '');
  expect(await review(false)).toContain('needs a trusted folder');
  await expect(review(true)).rejects.toThrow('not a git repository');
});
