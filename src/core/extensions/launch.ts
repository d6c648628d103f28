import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import which from 'which';
import { expandVariables } from '../config/variables.ts';
import { type Child, type Environment, startChild } from '../system/child.ts';
import { safeErrorText } from '../system/errors.ts';
import type { Manifest } from './manifest.ts';

const INHERITED = /^(PATH|HOME|LANG|LC_ALL|LC_CTYPE|TMPDIR|TERM|BERTH_OFFLOADED)$/;
const INHERITED_ON_WINDOWS =
  /^(PATH|PATHEXT|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|TEMP|TMP|USERPROFILE|APPDATA|LOCALAPPDATA)$/i;

// Python would otherwise write __pycache__ into an approved folder, and speak in the locale's encoding.
const PYTHON = { PYTHONDONTWRITEBYTECODE: '1', PYTHONIOENCODING: 'utf-8' };

/** All that an extension learns of Berth's environment: a few harmless names, and those that it asks for. */
export function extensionEnvironment(declared: Manifest['run']['env'], host: Environment): Environment {
  const onWindows = process.platform === 'win32';
  const inherited = Object.entries(host)
    .filter(([name]) => INHERITED.test(name) || (onWindows && INHERITED_ON_WINDOWS.test(name)))
    .map(([name, value]) => [name.toUpperCase(), value] as const);
  const own = Object.entries(declared).map(([name, value]) => [name, expandVariables(value, host)] as const);
  return { ...Object.fromEntries(inherited), ...PYTHON, ...Object.fromEntries(own) };
}

/** Starts a manifest's command in the extension's folder. The file that is checked is the file that runs. */
export async function launch(run: Manifest['run'], dir: string, start = startChild): Promise<Child> {
  const env = extensionEnvironment(run.env, process.env);
  let command = await findProgram(run.command, dir, env.PATH ?? '');
  if (!command && run.command === 'node') {
    command = process.execPath;
    env.ELECTRON_RUN_AS_NODE = '1';
  }
  if (!command) throw new Error(`the command "${run.command}" was not found, or is not executable`);
  if (run.sha256) await checkPin(command, run.sha256);
  return start({ command, args: run.args, cwd: dir, env }).catch((error: unknown) => {
    throw new Error(`the command "${run.command}" could not be started: ${safeErrorText(error)}`);
  });
}

/** Folder by folder, since a plain `which` may look in Berth's working folder, which need not be trusted. */
async function findProgram(command: string, dir: string, path: string): Promise<string | undefined> {
  const folders = basename(command) === command ? path.split(delimiter).filter(Boolean) : ['.'];
  for (const folder of folders) {
    const program = await which(resolve(dir, folder, command), { nothrow: true });
    if (program) return program;
  }
  return undefined;
}

async function checkPin(program: string, pin: string): Promise<void> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(program), hash);
  const actual = hash.digest('hex');
  if (actual !== pin) throw new Error(`the sha256 of ${program} is ${actual}, but the manifest pins ${pin}`);
}
