import type { Environment } from '../core/system/child.ts';

/** Inherited, these would make `code` or any Electron app behave as a part of this extension host. */
const EDITOR_PLUMBING = /^(VSCODE_.*|ELECTRON_RUN_AS_NODE|ELECTRON_NO_ATTACH_CONSOLE)$/i;

/** The extension host's environment, less what VS Code added for its own use. */
export function userEnvironment(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !EDITOR_PLUMBING.test(name)));
}
