export interface Workspace {
  /** Where relative paths resolve and commands run: the first folder, or the user's home if none is open. */
  readonly cwd: string;
  /** The open folders, links resolved. With none, nothing counts as inside the workspace. */
  readonly folders: readonly string[];
}
