import { homedir, tmpdir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { type Child, type ChildSpec, type Environment, startChild } from '../system/child.ts';
import { makePrivateFolder, resolved } from '../system/files.ts';
import type { Confinement } from './access.ts';
import { ENTRY, entryScript, PROXY_VARIABLE, signalProgram } from './inside.ts';
import { trustedPath } from './obstacle.ts';
import { type Policy, policyFor } from './policy.ts';
import { holdProtectedNames, nestedProtectedPaths } from './protected-paths.ts';
import type { Occupant, ProgramSpec, SandboxOptions } from './sandbox.ts';
import { programPaths, toolchainPaths } from './toolchains.ts';
import { ADAPTER, wrap } from './wrap.ts';

const IS_LINUX = process.platform === 'linux';

export async function startConfined(
  spec: ProgramSpec,
  occupant: Occupant & Confinement,
  options: SandboxOptions,
): Promise<Child> {
  const { dataFolder, allowDomains } = occupant;
  await makePrivateFolder(join(dataFolder, 'tmp'));
  const path = await trustedPath(options);
  const policy = await policyOf(spec, occupant, path, options);
  // With SHLVL set, bash does not take its input for a remote login and read ~/.bashrc.
  const env = { PATH: path.join(delimiter), HOME: homedir(), SHLVL: '1' };
  const script = entryScript(await asSeenInside(spec, dataFolder), allowDomains);

  let child: Child | undefined;
  let lost: string | undefined;
  const onLost = (what: string): void => {
    lost ??= `${what} was replaced or removed, so the sandbox no longer protected it`;
    child?.kill();
  };
  const releases: (() => Promise<void>)[] = [];
  const releaseAll = (): Promise<unknown> => Promise.all(releases.map((release) => release()));
  try {
    for (const folder of IS_LINUX ? options.workspace.folders : [])
      releases.push(await holdProtectedNames(folder, env, onLost));
    const request = { policy, command: ENTRY.command, ripgrep: options.ripgrep };
    const wrapped = await wrap(request, { ...upstreamProxy(options.env), ...env });
    releases.push(() => wrapped.release());
    if (lost) throw new Error(lost);
    const args = ['--norc', '-c', `${spec.prelude ?? ''}exec ${wrapped.line}`];
    child = await startChild({
      command: 'bash',
      args,
      cwd: '/',
      strays: spec.strays,
      env: { ...env, [ENTRY.variable]: script },
    });
  } catch (error) {
    await releaseAll();
    throw error;
  }

  const outer = child;
  return {
    ...outer,
    exited: outer.exited.then((status) =>
      releaseAll().then(() => (lost ? { ...status, cause: lost } : status)),
    ),
    kill(signal = 'SIGKILL') {
      if (signal === 'SIGKILL' || !IS_LINUX || !signalProgram(outer.pid, signal)) outer.kill(signal);
    },
  };
}

async function policyOf(
  { command }: ChildSpec,
  { ownFolder, dataFolder, allowDomains }: Occupant & Confinement,
  path: string[],
  { home, workspace: { folders }, ripgrep }: SandboxOptions,
): Promise<Policy> {
  const userHome = await resolved(homedir());
  return policyFor({
    userHome,
    berthHome: await resolved(home),
    installation: await resolved(dirname(ADAPTER)),
    temporary: await Promise.all([tmpdir(), '/tmp', '/var/tmp'].map(resolved)),
    folders,
    nested: (await Promise.all(folders.map((folder) => nestedProtectedPaths(folder, ripgrep)))).flat(),
    ownFolder: ownFolder && (await resolved(ownFolder)),
    dataFolder: await resolved(dataFolder),
    toolchains: await toolchainPaths(path, userHome),
    program: await programPaths(command),
    allowDomains,
  });
}

/** A link in a hidden folder is hidden too, so paths are given as they really are. */
async function asSeenInside({ command, args, cwd, env }: ChildSpec, dataFolder: string): Promise<ChildSpec> {
  const data = await resolved(dataFolder);
  const path = (env.PATH ?? '')
    .split(delimiter)
    .map(async (entry) => (isAbsolute(entry) ? resolved(entry) : entry));
  const folder = await resolved(dirname(command));
  return {
    // A virtual environment's python is known by the link that it is run through.
    command: basename(folder) === 'bin' ? join(folder, basename(command)) : await resolved(command),
    args,
    cwd: await resolved(cwd),
    env: {
      ...env,
      PATH: (await Promise.all(path)).join(delimiter),
      BERTH_DATA_DIR: data,
      // On Linux the hidden /tmp is a private one that goes with the sandbox.
      TMPDIR: IS_LINUX ? '/tmp' : join(data, 'tmp'),
      XDG_CACHE_HOME: join(data, 'cache'),
      npm_config_cache: join(data, 'cache', 'npm'),
    },
  };
}

function upstreamProxy(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => PROXY_VARIABLE.test(name)));
}
