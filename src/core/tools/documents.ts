/** An editor's unsaved buffers. The file tools use one in place of the file on disk. */
export interface OpenDocuments {
  /** The text of the file at this real path, if it is open with unsaved changes. */
  unsavedText(path: string): string | undefined;
  /** Changes that buffer from `before` to `after` and saves it. False, with nothing done, if it no longer holds `before`. */
  replace(path: string, before: string, after: string): Promise<boolean>;
}
