// Sees that the tests' system programs are there: jq for a guard written in shell, and the rest for the sandbox.
import { firstOnPath, installWithApt } from './programs.ts';

const PACKAGE_OF = { jq: 'jq', ...(process.platform === 'linux' && { bwrap: 'bubblewrap', socat: 'socat' }) };

function missing(): string[] {
  return Object.entries(PACKAGE_OF).flatMap(([program, name]) => (firstOnPath([program]) ? [] : [name]));
}

if (missing().length > 0) await installWithApt(missing());
if (missing().length > 0) {
  console.error(`The tests need these packages. Install them, and run this again: ${missing().join(' ')}`);
  process.exitCode = 1;
}
