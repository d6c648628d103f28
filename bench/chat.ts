// What a streamed token costs the real chat page in Chromium, after 200 messages and after 2,000.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findChromium } from '../scripts/editors/find.ts';
import { answer, call, EXPLANATION, prompt, result } from '../test/webview/conversation.ts';
import { launchPages, STATUS } from '../test/webview/page.ts';

const [SHORT, LONG] = [200, 2000];
const ROUNDS = 5;
const ALLOWED_RATIO = 1.5;
const TOKENS = `${EXPLANATION}\n\n`.repeat(2).match(/[^]{1,4}/g) ?? [];

/** Half are prompts and half answers, and a tool call comes on top with each pair. */
function history(messages: number): object[] {
  return Array.from({ length: messages / 2 }, (_, n) => [
    { type: 'run_start' },
    prompt(`p${n}`, `Question ${n}`),
    ...call(`c${n}`, 'read', { path: 'src/cart.js' }),
    answer(EXPLANATION),
    result(),
  ]).flat();
}

const home = mkdtempSync(join(tmpdir(), 'berth-bench-'));
const pages = await launchPages(await findChromium(), { HOME: home, PATH: process.env.PATH });

async function openChat(messages: number) {
  const { page, tell, show } = await pages.open({ width: 400 });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const frame = () => page.evaluate('new Promise((done) => requestAnimationFrame(() => setTimeout(done)))');
  const spent = async () => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return 1000 * (metrics.find(({ name }) => name === 'TaskDuration')?.value ?? NaN);
  };
  /** CPU time of the page's main thread, so script, style, layout and paint, whatever else the machine does. */
  async function cost(work: () => Promise<unknown>): Promise<number> {
    const before = await spent();
    await work();
    await frame();
    return (await spent()) - before;
  }

  const openMs = await cost(() => tell({ type: 'replay', events: history(messages), status: STATUS }));
  // The worst case: the user has scrolled through all of it.
  while ((await page.locator('.undrawn').count()) > 0) {
    await page.evaluate(`document.querySelector('.undrawn')?.scrollIntoView()`);
    await frame();
  }
  await page.evaluate(`document.querySelector('.to-end')?.click()`);

  async function tokenMs(): Promise<number> {
    await show([{ type: 'message_start' }]);
    const total = await cost(async () => {
      for (const text of TOKENS) {
        await show([{ type: 'message_delta', part: 'text', text }]);
        await frame();
      }
    });
    return total / TOKENS.length;
  }
  return { messages, openMs, tokenMs, rounds: [] as number[] };
}

try {
  const chats = [await openChat(SHORT), await openChat(LONG)];
  for (let round = 0; round < ROUNDS; round++)
    for (const chat of chats) chat.rounds.push(await chat.tokenMs());

  const [short = NaN, long = NaN] = chats.map(({ messages, openMs, rounds }) => {
    const median = rounds.toSorted((a, b) => a - b)[Math.floor(ROUNDS / 2)] ?? NaN;
    console.log(`${messages} messages: ${openMs.toFixed(0)} ms to open, ${median.toFixed(2)} ms a token`);
    return median;
  });
  console.log(`Ratio: ${(long / short).toFixed(2)} (at most ${ALLOWED_RATIO})`);
  process.exitCode = long / short <= ALLOWED_RATIO ? 0 : 1;
} finally {
  await pages.close();
  rmSync(home, { recursive: true, force: true });
}
