import { readdirSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

export const IS_SOAK = process.env.BERTH_TEST_SOAK === '1';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

export async function heapMiB() {
  // What is held weakly goes only between turns.
  for (let round = 0; round < 3; round++) await nextTurn(collect());
  return process.memoryUsage().heapUsed / 2 ** 20;
}

export const openFiles = () => readdirSync('/dev/fd').length;

/** Figures are for the soak's reader. No test depends on one. */
export function report(text: string) {
  if (IS_SOAK) process.stdout.write(`${text}\n`);
}
