// Draws media/icon.png from media/icon.svg. A VSIX may not have an SVG as its icon.
import { readFile } from 'node:fs/promises';
import { chromium } from 'playwright-core';
import { findChromium } from './editors/find.ts';

const browser = await chromium.launch({ executablePath: await findChromium() });
const page = await browser.newPage();
await page.setContent(await readFile('media/icon.svg', 'utf8'));
await page.locator('svg').screenshot({ path: 'media/icon.png', omitBackground: true });
await browser.close();
