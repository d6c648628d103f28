import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.ts';
import { DefaultHostDelegate } from '../../src/core/extensions/delegate.ts';
import { discoverExtensions } from '../../src/core/extensions/discovery.ts';
import { ExtensionHost } from '../../src/core/extensions/host.ts';
import { FileKvStore } from '../../src/core/extensions/kv.ts';
import { scratchFolder } from '../support/scratch.ts';

const UI = ['select', 'confirm', 'input', 'notify', 'set_status'];

export const example = (name: string) => join(ROOT, 'examples', name);

/** A real host that runs a copy of one example. Without `uiRequest` it has no UI. */
export async function loadExample(
  name: string,
  uiRequest?: DefaultHostDelegate['uiRequest'],
  kvFolder = scratchFolder(),
) {
  const installed = scratchFolder();
  cpSync(example(name), join(installed, name), { recursive: true });
  const { found } = await discoverExtensions(installed, 'user');
  const delegate = new DefaultHostDelegate(new FileKvStore(kvFolder, console.error), () => {});
  if (uiRequest) delegate.uiRequest = uiRequest;
  const { host, failures } = await ExtensionHost.load(
    found,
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
