// The text of the small script that runs the extension's own CLI on the editor's own Node.
import { posix, win32 } from 'node:path';
import { shellQuoted } from '../../core/system/text.ts';

export interface Launcher {
  fileName: string;
  text: string;
  /** The line that names the editor's folder of extensions, which an update does not change. */
  editorLine: string;
}

/** A file without this line is someone else's. */
export const SIGNATURE = "Written by Berth's editor extension, which writes it again when it moves.";

const GONE = 'berth: the editor or its Berth extension has moved. Open the editor once, or delete this file.';

/** `cli` is `<extensions>/<berth>/dist/berth.js`. The editor's program is a Node if ELECTRON_RUN_AS_NODE is set. */
export function launcherFor(platform: NodeJS.Platform, node: string, cli: string): Launcher {
  const path = platform === 'win32' ? win32 : posix;
  const extension = path.dirname(path.dirname(cli));
  const parts = { node, extensions: path.dirname(extension), version: path.basename(extension) };
  return platform === 'win32' ? batchFile(parts) : shellScript(parts);
}

type Parts = Record<'node' | 'extensions' | 'version', string>;

// Both look for another version, since an update may delete this one before a window has opened.

function shellScript({ node, extensions, version }: Parts): Launcher {
  const editorLine = `extensions=${shellQuoted(extensions)}\n`;
  const text = `#!/bin/sh
# ${SIGNATURE}
${editorLine}node=${shellQuoted(node)}
for cli in "$extensions"/${shellQuoted(version)}/dist/berth.js "$extensions"/berth.berth-*/dist/berth.js; do
  if [ -f "$cli" ] && [ -x "$node" ]; then ELECTRON_RUN_AS_NODE=1 exec "$node" "$cli" "$@"; fi
done
echo "${GONE} ($0)" >&2
exit 127
`;
  return { fileName: 'berth', text, editorLine };
}

function batchFile({ node, extensions, version }: Parts): Launcher {
  const editorLine = `set "BERTH_EXTENSIONS=${batchPath(extensions)}"\r\n`;
  const text = String.raw`@echo off
rem ${SIGNATURE}
setlocal DisableDelayedExpansion
${editorLine}set "BERTH_NODE=${batchPath(node)}"
set "BERTH_CLI=${win32.join('%BERTH_EXTENSIONS%', version, 'dist', 'berth.js')}"
if not exist "%BERTH_CLI%" for /d %%F in ("%BERTH_EXTENSIONS%\berth.berth-*") do set "BERTH_CLI=%%F\dist\berth.js"
if not exist "%BERTH_CLI%" goto gone
if not exist "%BERTH_NODE%" goto gone
set ELECTRON_RUN_AS_NODE=1
"%BERTH_NODE%" "%BERTH_CLI%" %*
exit /b %errorlevel%
:gone
echo ${GONE} >&2
exit /b 127
`;
  return { fileName: 'berth.cmd', text: text.replaceAll(/\r?\n/g, '\r\n'), editorLine };
}

/** cmd reads its files in the console's code page, which need not hold the user's name. A variable always does. */
function batchPath(path: string): string {
  const home = process.env.USERPROFILE;
  const inHome = home && path.toLowerCase().startsWith(`${home.toLowerCase()}\\`);
  return (inHome ? '%USERPROFILE%' : '') + path.slice(inHome ? home.length : 0).replaceAll('%', '%%');
}
