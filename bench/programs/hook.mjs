// The rule of guard.mjs as a command hook for Claude Code. Its argument is the file for its tally.
import { appendFileSync, readFileSync } from 'node:fs';

const { tool_input } = JSON.parse(readFileSync(0, 'utf8'));
appendFileSync(process.argv[2], '.');
if (tool_input.file_path?.endsWith('.pem')) process.exitCode = 2;
