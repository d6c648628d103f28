import { dirname, relative } from 'node:path';
import { isInside } from '../../system/files.ts';

/** What is written under these names can run code or change what the agent may do. */
export const PROTECTED_NAMES = ['.berth', '.smooth', '.git', '.vscode', '.cursor', '.claude', '.mcp.json'];

const SECRET_PATHS = [
  /\/\.env[^/]*$/,
  /\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore)$/,
  /\/id_(rsa|dsa|ecdsa|ed25519)[^/]*$/,
  /\/\.(ssh|gnupg)\/./,
  /\/\.(netrc|pgpass|pypirc|git-credentials|aws\/credentials|kube\/config|docker\/config\.json)$/,
  /\/\.(claude\/\.credentials\.json|config\/gh\/hosts\.yml)$/,
  /^\/proc\/.*\/environ$/,
];
const HARMLESS = /[._-](example|sample|template|tmpl|dist)(\.env)?$|\.pub$/;

/** Names that some file system takes for the same file come out equal: `.GIT`, `.git.`, `.git::$DATA`. */
function foldedNames(path: string): string[] {
  const folded = path.normalize('NFKC').toLowerCase();
  return folded
    .split(/[\\/]/)
    .map((name) => name.replace(/\p{Cf}|:[^.]*$/gu, '').replace(/(?<![. ])[. ]+$/, ''));
}

export function hasSecretName(path: string): boolean {
  const folded = foldedNames(path).join('/');
  return !HARMLESS.test(folded) && SECRET_PATHS.some((pattern) => pattern.test(folded));
}

export function startsWithPrivateKey(text: string): boolean {
  return /^\s*(-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File)/.test(text);
}

/** Names above a workspace folder do not count: a checkout may well live under `.claude/worktrees`. */
export function hasProtectedName(path: string, folders: readonly string[]): boolean {
  const folder = folders.find((candidate) => isInside(candidate, path));
  const route = folder === undefined ? path : relative(dirname(folder), path);
  return foldedNames(route).some((name) => PROTECTED_NAMES.includes(name));
}
