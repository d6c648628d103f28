import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.ts';
import { DefaultHostDelegate } from '../../src/core/extensions/delegate.ts';
import { discoverExtensions } from '../../src/core/extensions/discovery.ts';
import { ExtensionHost } from '../../src/core/extensions/host.ts';
import { FileKvStore } from '../../src/core/extensions/kv.ts';
import { scratchFolder } from '../support/scratch.ts';

const UI = ['select', 'confirm', 'input', 'notify', 'set_status'];

/** A real host that runs one example. Without `uiRequest` it has no UI. */
export async function loadExample(name: string, uiRequest?: DefaultHostDelegate['uiRequest']) {
  const { found } = await discoverExtensions(join(ROOT, 'examples'), 'user');
  const delegate = new DefaultHostDelegate(new FileKvStore(scratchFolder(), console.error), () => {});
  if (uiRequest) delegate.uiRequest = uiRequest;
  const { host, failures } = await ExtensionHost.load(
    found.filter((extension) => extension.name === name),
    { name: 'berth', version: '0' },
    { root: '/projects/shop', trusted: true },
    uiRequest ? 'web' : 'headless',
    uiRequest ? UI : [],
    delegate,
  );
  if (host.isEmpty()) throw new Error(`${name} did not start: ${failures.join()}`);
  return host;
}

export const builtIn = (name: string) => ({ name, source: { kind: 'builtin' as const } });
