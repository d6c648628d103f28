import { mkdir } from 'node:fs/promises';
import { dirname, isAbsolute, relative, sep } from 'node:path';

export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
}

// The two libraries below hook the process's exit and signals as they load, so they load on first use.

/** Replaces a file atomically and durably, following links. Without `mode` it keeps the one it has. */
export async function replaceFile(path: string, data: string | Buffer, mode?: number): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await writeFileAtomic(path, data, { mode });
}

/** Runs `job` while no other Berth process changes `path`. */
export async function withFileLock<T>(path: string, job: () => Promise<T>): Promise<T> {
  const { default: lockfile } = await import('proper-lockfile');
  await makePrivateFolder(dirname(path));
  const release = await lockfile.lock(path, {
    realpath: false,
    stale: 5000,
    // Long enough to outlast the lock of a process that was killed.
    retries: { retries: 150, minTimeout: 5, maxTimeout: 60, randomize: true },
    // The default throws from a timer, which would end the host after a laptop's sleep.
    onCompromised: () => undefined,
  });
  try {
    return await job();
  } finally {
    await release().catch(() => undefined);
  }
}

/** Whether `path` is `folder` or lies under it. Both are absolute, with links already resolved. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}
