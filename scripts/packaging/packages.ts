/** The folders of the npm packages that hold these files. */
export function packagesOf(files: readonly string[]): string[] {
  return [...new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))];
}
