import { homedir } from 'node:os';
import type { Frontend } from '../frontend.ts';
import { Emitter } from '../system/emitter.ts';
import { resolved } from '../system/files.ts';
import { SerialQueue } from '../system/queue.ts';
import { Approvals } from '../trust/approvals.ts';
import { Configuration } from './configuration.ts';
import { projectScope } from './paths.ts';

/** The user's scope and those of the open folders, with what is configured and approved in them. */
export class Scopes {
  /** Changed in place, so that whoever holds it sees the folders that are open now. */
  readonly workspace = { cwd: homedir(), folders: [] as readonly string[] };
  readonly approvals: Approvals;
  readonly config: Configuration;
  projectFolders: readonly string[] = [];

  private readonly loads = new SerialQueue();
  private readonly loaded = new Emitter();
  readonly onChange = this.loaded.subscribe;

  constructor(
    readonly home: string,
    private readonly frontend: Pick<Frontend, 'folders' | 'isTrusted' | 'warn'>,
  ) {
    this.approvals = new Approvals(home, frontend.warn);
    this.config = new Configuration(home, this.approvals, () => this.load());
  }

  load(): Promise<void> {
    return this.loads.run(async () => {
      const folders = await Promise.all(this.frontend.folders().map(resolved));
      Object.assign(this.workspace, { folders, cwd: folders[0] ?? homedir() });
      // In the user's home folder, `.berth` is their own scope and no project's.
      const home = await resolved(this.home);
      this.projectFolders = folders.filter((folder) => projectScope(folder) !== home);
      await this.config.load(this.projectFolders, this.frontend.isTrusted());
      this.loaded.emit();
    });
  }
}
