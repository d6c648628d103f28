import { findChromium } from '../../scripts/editors/find.ts';
import { answer, call, EXPLANATION, prompt, result } from '../../test/webview/conversation.ts';
import { launchPages, STATUS } from '../../test/webview/page.ts';
import { interleave, type Measure, median } from '../harness/figures.ts';
import { scratch } from '../harness/scratch.ts';

const TOKENS = `${EXPLANATION}\n\n`.repeat(2).match(/[^]{1,4}/g) ?? [];

/** What a streamed token costs the real chat page in Chromium, after 200 messages and after 2,000. */
export const measure: Measure = async () => {
  const pages = await launchPages(await findChromium(), { HOME: scratch(), PATH: process.env.PATH });
  try {
    const [short, long] = [await openChat(pages, 200), await openChat(pages, 2000)];
    const tokenMs = await interleave(5, { short: short.tokenMs, long: long.tokenMs });
    return [
      {
        name: 'A token after 2,000 messages',
        unit: 'ms',
        value: median(tokenMs.long),
        baseline: { name: 'after 200', value: median(tokenMs.short), atMost: 1.5 },
      },
      {
        name: 'Opening 2,000 messages',
        unit: 'ms',
        value: long.openMs,
        baseline: { name: '200', value: short.openMs },
      },
    ];
  } finally {
    await pages.close();
  }
};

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

async function openChat(pages: Awaited<ReturnType<typeof launchPages>>, messages: number) {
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
  return { openMs, tokenMs };
}
