import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

/** The npm package that holds a platform's ripgrep, and the program's place in it. */
export function ripgrepModule(os: string, cpu: string): { name: string; file: string } {
  return { name: `@vscode/ripgrep-${os}-${cpu}`, file: os === 'win32' ? 'bin/rg.exe' : 'bin/rg' };
}

/** npm installs this platform's package, and a VSIX holds that of its own platform. */
export function bundledRipgrep(): string {
  const { platform, arch } = process;
  const { name, file } = ripgrepModule(platform, arch);
  try {
    return createRequire(import.meta.url).resolve(`${name}/${file}`);
  } catch {
    throw new Error(
      `This copy of Berth has no ripgrep for ${platform}-${arch}. Install the VSIX for that platform, or let npm install optional dependencies.`,
    );
  }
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
