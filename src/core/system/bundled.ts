import { fileURLToPath } from 'node:url';

/** The build puts ripgrep in `bin/`, beside the bundle that holds this code. */
export function bundledRipgrep(): string {
  return fileURLToPath(new URL(process.platform === 'win32' ? 'bin/rg.exe' : 'bin/rg', import.meta.url));
}

/** The `berth` command of this build. */
export function bundledCli(): string {
  return fileURLToPath(new URL('berth.js', import.meta.url));
}

/** The libraries and templates for new extensions. */
export function bundledSdk(): string {
  return fileURLToPath(new URL('sdk', import.meta.url));
}

export function bundledLanguageServer(): string {
  return fileURLToPath(new URL('language-server.js', import.meta.url));
}
