import { berthHome } from '../config/paths.ts';
import type { Manifest } from '../extensions/manifest.ts';
import { bundledRipgrep } from '../system/bundled.ts';
import { Sandbox, type Start } from './sandbox.ts';

/** How `berth ext check` starts an extension: sandboxed, if its manifest asks for that. */
export function checkStarter(
  { name, sandbox: table }: Manifest,
  dir: string,
  folder: string,
): Start | undefined {
  if (!table) return undefined;
  const { env } = process;
  const workspace = { cwd: folder, folders: [folder] };
  const sandbox = new Sandbox({ home: berthHome(env), workspace, env, ripgrep: bundledRipgrep() });
  const occupant = {
    ownFolder: dir,
    dataFolder: sandbox.dataFolder(name, `check ${dir}`),
    alternative: 'To check it with full access, take the [sandbox] table out of its manifest.',
  };
  return (spec) => sandbox.start(spec, { allowDomains: table.allow_domains }, occupant);
}
