// Places to install from, all on this machine.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../../support/scratch.ts';

/** Commits all that is in `dir`, and returns the repository's URL and that commit. */
export function commit(dir: string) {
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: dir,
      encoding: 'utf8',
    });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'Work');
  return { url: pathToFileURL(dir).href, sha: git('rev-parse', 'HEAD').trim() };
}

export function tarball(dir: string, ...options: string[]) {
  const file = join(scratchFolder(), 'a:b.tgz');
  execFileSync('tar', [...options, '-czf', file, '-C', dirname(dir), basename(dir)]);
  return file;
}

/** Serves each folder as the package that its package.json names. A request for `stalls` is never answered. */
export async function registry(dirs: string[]) {
  const requests: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    requests.push(url);
    if (url === '/stalls') return;
    for (const dir of dirs) {
      const manifest = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
      const { name, version } = manifest;
      const versions = { [version]: { ...manifest, dist: { tarball: `${origin}/${name}.tgz` } } };
      if (url === `/${name}.tgz`) return response.end(readFileSync(tarball(dir)));
      if (url === `/${name}`)
        return response.end(JSON.stringify({ name, 'dist-tags': { latest: version }, versions }));
    }
    return response.writeHead(404).end('{}');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { requests, env: { npm_config_registry: origin, npm_config_cache: scratchFolder() } };
}
