import { basename, join, relative } from 'node:path';
import type { Environment } from '../../core/system/child.ts';

export interface ProfileLine {
  file: string;
  line: string;
}

/** What would put `folder`, which is in `home`, on the PATH of the user's shell, if that is a known one. */
export function profileLine(folder: string, home: string, env: Environment): ProfileLine | undefined {
  const place = `$HOME/${relative(home, folder)}`;
  const line = `export PATH="$PATH:${place}"`;
  switch (basename(env.SHELL ?? '')) {
    case 'zsh':
      return { file: join(env.ZDOTDIR ?? home, '.zshrc'), line };
    case 'bash':
      // On macOS a terminal's bash is a login shell, which reads the first of three files and not this one.
      return process.platform === 'darwin' ? undefined : { file: join(home, '.bashrc'), line };
    case 'fish': {
      const file = join(env.XDG_CONFIG_HOME ?? join(home, '.config'), 'fish', 'config.fish');
      return { file, line: `fish_add_path --path --append "${place}"` };
    }
    default:
      return undefined;
  }
}
