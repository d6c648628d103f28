import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import { safeErrorText } from '../../src/core/system/errors.ts';
import { inCache } from '../paths.ts';
import { firstOnPath } from '../programs.ts';

const LAUNCHERS = ['code', '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code'];

/** From the `code` script to the application, on Linux, Windows and macOS. */
const APPLICATIONS = ['../../code', '../../Code.exe', '../../../../MacOS/Code', '../../../../MacOS/Electron'];

/** The executable of a desktop VS Code, installed or downloaded, if one can run here and is wanted. */
export async function findDesktop(): Promise<string | undefined> {
  const { BERTH_EDITOR, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (BERTH_EDITOR === 'code-server') return undefined;
  if (process.platform === 'linux' && !DISPLAY && !WAYLAND_DISPLAY) return undefined;
  return installed() ?? (await download());
}

/** The `code` script detaches the application, which could then be neither awaited nor stopped. */
function installed(): string | undefined {
  const launcher = firstOnPath(LAUNCHERS);
  return launcher && APPLICATIONS.map((path) => join(realpathSync(launcher), path)).find(existsSync);
}

async function download(): Promise<string | undefined> {
  try {
    return await downloadAndUnzipVSCode({ cachePath: inCache('vscode'), timeout: 5000 });
  } catch (error) {
    console.error(`Desktop VS Code could not be downloaded (${safeErrorText(error)}). Using code-server.`);
    return undefined;
  }
}
