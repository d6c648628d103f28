// Interpreters often live in the home folder, which a sandbox hides. These are the parts of it that they need.
import { open, readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';

/** Not the whole prefix: `~/.local/bin` has the keyring for a neighbour, and `~/.cargo/bin` a token. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];

/** Where launchers on the PATH keep the programs that they run. */
const MANAGED = [
  '.nvm/versions .volta/tools .rustup/toolchains .rustup/settings.toml .tool-versions .local/pipx/venvs',
  '.local/share/pipx/venvs .local/share/uv/python .local/share/uv/tools .local/share/mise/installs',
].flatMap((line) => line.split(' '));

const MAX_HOPS = 12;

/** What the programs on the user's PATH need, and Berth's own Node. */
export function toolchainPaths(path: readonly string[], userHome: string): Promise<string[]> {
  return existing([
    ...[...path, dirname(process.execPath)].flatMap((folder) => [folder, ...installationOf(folder)]),
    ...MANAGED.map((route) => join(userHome, route)),
  ]);
}

/** What one program needs, following its links and `#!` lines. */
export async function programPaths(command: string): Promise<string[]> {
  const paths: string[] = [];
  let file: string | undefined = command;
  for (let hop = 0; file && hop < MAX_HOPS; hop++) {
    const folder: string = await resolved(dirname(file));
    paths.push(file, ...installationOf(folder));
    const target: string | undefined = await readlink(file).catch(() => undefined);
    file = target ? resolve(folder, target) : await interpreterOf(file).catch(() => undefined);
  }
  return existing(paths);
}

function installationOf(folder: string): string[] {
  const prefix = dirname(folder);
  if (basename(folder) === 'shims') return [prefix];
  return basename(folder) === 'bin' ? [folder, ...BESIDE_BIN.map((name) => join(prefix, name))] : [];
}

async function interpreterOf(script: string): Promise<string | undefined> {
  const file = await open(script);
  const { buffer } = await file.read(Buffer.alloc(256), 0, 256, 0).finally(() => file.close());
  const interpreter = /^#!\s*([^\s\0]+)/.exec(buffer.toString())?.[1];
  return interpreter && isAbsolute(interpreter) ? interpreter : undefined;
}

async function existing(paths: string[]): Promise<string[]> {
  return (await Promise.all(paths.map((path) => realpath(path).catch(() => [])))).flat();
}

export function resolved(path: string): Promise<string> {
  return realpath(path).catch(() => path);
}
