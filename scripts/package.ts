// Writes dist/berth.vsix from the built dist/. .vscodeignore lists what goes in.
import { createVSIX } from '@vscode/vsce';
import { ROOT, VSIX } from './paths.ts';

await createVSIX({
  cwd: ROOT,
  packagePath: VSIX,
  dependencies: false,
  allowMissingRepository: true,
  // Without a repository URL there is nothing to rewrite the README's links to.
  rewriteRelativeLinks: false,
});
