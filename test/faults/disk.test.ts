import { execFile, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { writeExtension } from '../support/extensions.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { installUnruly } from './stage.ts';

// A tmpfs of its own, in a mount namespace that ends with the command, binds root too.
const ON_SMALL_DISK = `
  place=$1 spare=$2 fault=$3; shift 3
  cp -a "$place/." "$spare/before" && mount -t tmpfs -o size=16m none "$place" && cp -a "$spare/before/." "$place" || exit 99
  if [ "$fault" = full ]; then cat /dev/zero >"$place/filler" 2>/dev/null; else mount -o remount,ro "$place"; fi
  cd "$PWD" && "$@"; status=$?
  cp -a "$place/." "$spare/after"; exit $status`;

beforeEach(({ skip }) => {
  skip(spawnSync('unshare', ['-rm', 'true']).status !== 0, 'this needs unshare and user namespaces');
});

/** Runs `berth` while `place` is full or read-only. `after` is a copy of what that leaves there. */
function berthWith(
  fault: string,
  place: string,
  { folder, home }: ReturnType<typeof cli>,
  ...args: string[]
) {
  const spare = scratchFolder();
  const command = [
    '-rm',
    'sh',
    '-c',
    ON_SMALL_DISK,
    'sh',
    place,
    spare,
    fault,
    process.execPath,
    resolve('dist/berth.js'),
  ];
  return new Promise<{ code: unknown; stdout: string; stderr: string; after: string }>((done) =>
    execFile(
      'unshare',
      [...command, ...args],
      { cwd: folder, env: { ...process.env, BERTH_HOME: home } },
      (error, stdout, stderr) =>
        done({ code: error?.code ?? 0, stdout, stderr, after: join(spare, 'after') }),
    ).stdin?.end(),
  );
}

const textIn = (folder: string, name: string) => readFileSync(join(folder, name), 'utf8');

describe.each([
  ['full', /ENOSPC/],
  ['read-only', /EROFS/],
])('with a home that is %s', (fault, cause) => {
  test('a run works, guards and all, and says what is not being kept', async () => {
    const user = cli({ 'a.txt': 'alpha' });
    const unruly = installUnruly(user.home);
    const work = (owner: string) => ({ tool: `${owner}.work`, args: { call: owner } });
    const edit = { tool: 'edit', args: { path: 'a.txt', old_text: 'alpha', new_text: 'beta' } };
    await user.useModel([work('worker'), work('server'), edit, { text: 'Done.' }]);

    const { code, stdout, stderr } = await berthWith(fault, user.home, user, 'run', 'Go.', '--allow-all');
    expect({ code, stdout, stderr }).toMatchObject({ code: 0, stdout: 'Done.\n' });
    expect(unruly.ledger()).toEqual(
      expect.arrayContaining(['yes guard2 worker', 'ran worker', 'ran server']),
    );
    expect(textIn(user.folder, 'a.txt')).toBe('beta');
    expect(stderr.match(/not being (saved|recorded)/g)?.toSorted()).toEqual([
      'not being recorded',
      'not being saved',
    ]);
    expect(stderr).toMatch(cause);
    expect(stderr.match(/could not store/g)).toHaveLength(1);
  });

  test('a write is refused rather than acknowledged, and what was stored stays', async () => {
    const user = cli();
    writeExtension(user.userExtensions, 'notes', {
      tools: {
        swap: async ({ value }, ext) => {
          const { error } = await ext.request('kv/set', { key: 'k', value });
          return `${(await ext.call('kv/get', { key: 'k' })).value}: ${error?.message}`;
        },
      },
    });
    await user.berth('call', 'notes.swap', '{"value":"old"}');
    const { stdout } = await berthWith(fault, user.home, user, 'call', 'notes.swap', '{"value":"new"}');
    expect(stdout).toMatch(/^old: /);
    expect(stdout).toMatch(cause);

    writeFiles(user.folder, { '.berth/config.json': '{}' });
    const trust = await berthWith(fault, user.home, user, 'trust');
    expect(trust).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
  });
});

test('on a full disk an edit fails whole, and a new file is not left half written', async () => {
  const user = cli({ 'a.txt': 'alpha' });
  const long = 'x'.repeat(20_000);
  const calls = [
    ['edit', { path: 'a.txt', old_text: 'alpha', new_text: long }],
    ['write', { path: 'b.txt', content: long }],
  ] as const;
  for (const [tool, args] of calls) {
    const { code, stdout, after } = await berthWith(
      'full',
      user.folder,
      user,
      'call',
      tool,
      JSON.stringify(args),
    );
    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining('ENOSPC') });
    expect([readdirSync(after), textIn(after, 'a.txt')]).toEqual([['a.txt', 'filler'], 'alpha']);
  }
});
