import { expect, test } from 'vitest';
import { SpinGuard, toolErrorKey } from '../../../src/core/tools/spin-guard.ts';

test.each([
  ['denied:a blocked:b denied:c', 'repeated_denials'],
  ['denied:a denied:a ok:b denied:a denied:a', undefined],
  ['denied:a denied:a error:b denied:a', undefined],
  ['error:a error:a error:a', 'repeated_errors'],
  ['error:a denied:b error:a denied:b error:a', 'repeated_errors'],
  ['error:a error:b error:a error:b error:a', undefined],
  ['error:test ok:edit error:test ok:edit error:test', undefined],
  ['cancelled:a cancelled:a cancelled:a', undefined],
])('%s ends in %s', (steps, stopReason) => {
  const guard = new SpinGuard();
  const spins = steps.split(' ').map((step) => {
    const [status, command] = step.split(':');
    return guard.observe({ id: step, tool: 'bash', arguments: { command } }, { status, content: 'why' });
  });
  expect(spins.pop()?.stopReason).toBe(stopReason);
  expect(spins.filter(Boolean)).toEqual([]);
});

test('the key tells tools and arguments apart, and survives what JSON cannot hold', () => {
  const keys = [
    toolErrorKey('a', { n: 1 }),
    toolErrorKey('b', { n: 1 }),
    toolErrorKey('a', { n: 2 }),
    toolErrorKey('a', 1n),
  ];
  expect(new Set(keys).size).toBe(4);
});
