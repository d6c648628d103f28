// Runs once, with the real environment: test files get none of it but what is named here.
import spawn from 'cross-spawn';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  interface ProvidedContext {
    registryEnv: Record<string, string>;
  }
}

const NPM_SETTINGS = ['registry', 'cafile', 'strict-ssl', 'proxy', 'https-proxy', 'noproxy'];
const VARIABLES = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY)$/i;

/** How to reach the registry. No token is passed on. */
export function setup(project: TestProject) {
  const settings = NPM_SETTINGS.map((name) => [
    `npm_config_${name.replaceAll('-', '_')}`,
    spawn.sync('npm', ['config', 'get', name], { encoding: 'utf8' }).stdout.trim(),
  ]).filter(([, value]) => value && value !== 'null');
  const variables = Object.entries(process.env).filter(([name]) => VARIABLES.test(name));
  project.provide('registryEnv', Object.fromEntries([...settings, ...variables]));
}
