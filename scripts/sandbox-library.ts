// The sandbox library finds its helper programs by its own path, so it is shipped as it is, beside the bundle.
import { globSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { packagesOf } from './packaging/packages.ts';

export const SANDBOX_LIBRARY = '@anthropic-ai/sandbox-runtime';

/** Copies the files that the library loads, with their packages' manifests and licences, and lists them. */
export async function copySandboxLibrary(destination: string): Promise<string[]> {
  const root = `node_modules/${SANDBOX_LIBRARY}`;
  const { metafile } = await build({
    entryPoints: [`${root}/dist/index.js`],
    bundle: true,
    write: false,
    metafile: true,
    platform: 'node',
    format: 'esm',
    // As Node resolves them, and with node_modules as it is named here.
    conditions: [],
    preserveSymlinks: true,
    external: ['@microsoft/mxc-sdk'],
    logLevel: 'error',
  });
  const loaded = Object.keys(metafile.inputs);
  const others = globSync([
    ...packagesOf(loaded).map((folder) => `${folder}/{package.json,LICENSE*}`),
    `${root}/vendor/{seccomp/*/apply-seccomp,java-proxy-agent/*.jar}`,
  ]);
  await Promise.all([...loaded, ...others].map((file) => cp(file, join(destination, file))));
  return loaded;
}
