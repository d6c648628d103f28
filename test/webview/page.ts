// The real chat page in plain Chromium, with the caller in the place of the extension host.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';

const ORIGIN = 'http://127.0.0.1';
const HTML = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Berth chat</title>
<link rel="stylesheet" href="themes.css"><link rel="stylesheet" href="main.css"><script defer src="main.js"></script>`;

export const THEMES = ['dark', 'light', 'high-contrast', 'high-contrast-light'];
const SETUP = { model: 'anthropic/claude-sonnet-4-5', mode: 'ask', trusted: true, waiting: 0 };
export const STATUS = { outgoing: [], meter: { contextTokens: 0, usage: { input: 0, output: 0, cost: 0 } } };

export async function launchPages(executablePath: string, env = process.env) {
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, '../../src/webview/main.tsx')],
    bundle: true,
    minify: true,
    loader: { '.ttf': 'file' },
    outdir: 'page',
    write: false,
  });
  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), Buffer.from(contents)]));
  files.set('themes.css', readFileSync(join(import.meta.dirname, 'themes.css')));
  const browser = await chromium.launch({
    executablePath,
    env,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND', '--no-proxy-server'],
  });

  async function open({ theme = 'dark', width = 300, height = 800 } = {}) {
    const page = await browser.newPage({
      viewport: { width, height },
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    // Every request is answered here, so nothing listens and nothing is sent.
    await page.route('**', (route) => {
      const body = files.get(basename(new URL(route.request().url()).pathname));
      return route.fulfill(
        body
          ? { body }
          : { contentType: 'text/html', body: `${HTML}<body class="vscode-${theme} vscode-reduce-motion">` },
      );
    });
    await page.addInitScript(`
      window.posted = [];
      window.acquireVsCodeApi = () => ({
        postMessage: (message) => posted.push(message),
        getState: () => JSON.parse(sessionStorage.state ?? 'null'),
        setState: (state) => (sessionStorage.state = JSON.stringify(state)),
      });
      window.tell = async (data) => void dispatchEvent(new MessageEvent('message', { data }));`);
    const tell = (message: object) => page.evaluate(`tell(${JSON.stringify(message)})`);
    const load = async () => {
      await page.goto(ORIGIN);
      await tell({ type: 'setup', setup: SETUP });
    };
    await load();
    return {
      page,
      load,
      tell,
      show: (events: object[], status = {}) =>
        tell({ type: 'events', events, status: { ...STATUS, ...status } }),
      /** What the page has sent to the host. */
      posted: (): Promise<object[]> => page.evaluate('posted'),
    };
  }
  return { open, close: () => browser.close() };
}
