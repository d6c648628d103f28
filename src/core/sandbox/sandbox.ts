import { createHash } from 'node:crypto';
import { delimiter, join } from 'node:path';
import { type Child, type ChildSpec, type Environment, startChild } from '../system/child.ts';
import { makePrivateFolder } from '../system/files.ts';
import type { Workspace } from '../workspace.ts';
import type { Access } from './access.ts';

export interface SandboxOptions {
  home: string;
  workspace: Workspace;
  env: Environment;
  ripgrep: string;
}

/** Whose process it is. */
export interface Occupant {
  /** Can be read, and never written. */
  ownFolder?: string;
  dataFolder: string;
  /** What the user can do where no sandbox can be had. */
  alternative: string;
}

export interface ProgramSpec extends ChildSpec {
  /** Berth's own lines of bash, which set up the streams outside the sandbox. */
  prelude?: string;
}

export type Start = (spec: ProgramSpec) => Promise<Child>;

/** Starts programs with the access that they were given. What builds a sandbox is loaded on first use. */
export class Sandbox {
  private readonly options: SandboxOptions;
  private isAvailable = false;

  constructor(options: SandboxOptions) {
    this.options = options;
  }

  /** A program that was started for other folders must start again. */
  get folders(): readonly string[] {
    return this.options.workspace.folders;
  }

  /** `identity` tells apart those of one name. */
  dataFolder(name: string, identity: string): string {
    const hash = createHash('sha256').update(identity).digest('hex').slice(0, 16);
    return join(this.options.home, 'data', `${name.replace(/[^\w-]/g, '_').slice(0, 64)}-${hash}`);
  }

  /** Why no sandbox can be had, if none can. */
  async obstacle(): Promise<string | undefined> {
    if (this.isAvailable) return undefined;
    const [{ findObstacle }, { trustedPath }] = await Promise.all([
      import('./obstacle.ts'),
      import('./start.ts'),
    ]);
    const obstacle = await findObstacle((await trustedPath(this.options)).join(delimiter));
    this.isAvailable = obstacle === undefined;
    return obstacle;
  }

  /** Rejects, rather than start it with more access than this. */
  async start(spec: ProgramSpec, access: Access, occupant: Occupant): Promise<Child> {
    if (access === 'full') {
      // A home that cannot be written to is no reason to do without a program that may keep no data.
      await makePrivateFolder(occupant.dataFolder).catch(() => undefined);
      return startChild({ ...spec, env: { ...spec.env, BERTH_DATA_DIR: occupant.dataFolder } });
    }
    const obstacle = await this.obstacle();
    if (obstacle) throw new Error(`no sandbox can be had: ${obstacle}. ${occupant.alternative}`);
    const { startConfined } = await import('./start.ts');
    return startConfined(spec, { ...occupant, ...access }, this.options);
  }
}
