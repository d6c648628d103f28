import * as fc from 'fast-check';
import type { Order } from './stage.ts';

/** These leave the proper answer intact, so the call must succeed. */
export const HARMLESS = [
  'print garbage',
  'split UTF-8',
  ...['stderr', 'stdout', 'logs', 'progress', 'notifications', 'requests'].map((what) => `flood ${what}`),
];
const WRONG_ANSWERS = ['answer twice', 'answer in another shape', 'answer too deep'];
const SILENCES = ['hang', 'answer late', 'answer with the wrong id'];
const ENDINGS = [
  'exit',
  'exit and leave children',
  'ignore signals and leave children',
  'close stdout',
  'close stdin',
  'stop reading',
];
const IN_CALL_ENDINGS = [...ENDINGS, 'exit in mid-message', 'get reloaded', 'print an endless line'];
const MODEL = ['429', '500', 'cut the text', 'cut a call', 'malformed arguments', 'wrong arguments', 'stall'];

const IN_CALL = [
  ['guard1', 'guard'],
  ['guard2', 'guard'],
  ['guard1', 'screen'],
  ['worker', 'call'],
  ['server', 'call'],
];
const IN_LIFE = [
  ...['start', 'handshake', 'idle', 'shutdown'].flatMap((stage) => [
    ['guard2', stage],
    ['server', stage],
  ]),
  ['server', 'list'],
];

const cross = (places: string[][], kinds: string[]): Order[] =>
  places.flatMap(([role, stage]) => kinds.map((kind) => ({ role, stage, kind })));

/** What costs a process or a time limit comes up less often. */
const GROUPS: [weight: number, faults: Order[]][] = [
  [50, cross(IN_CALL, HARMLESS)],
  [20, cross(IN_CALL, WRONG_ANSWERS)],
  [12, cross(IN_CALL, SILENCES)],
  [7, cross(IN_CALL, IN_CALL_ENDINGS)],
  [3, cross(IN_LIFE, [...ENDINGS, 'hang', 'print garbage'])],
  [8, cross([['model', 'answer']], MODEL)],
];

const draw = <T>(from: fc.Arbitrary<T>, numRuns: number) => fc.sample(fc.noBias(from), { numRuns });

/** Each kind of fault, at each place. */
export const EVERY_FAULT = GROUPS.flatMap(([, faults]) => faults);

/** Every fault once, and then random ones, in an order that the seed decides. */
export async function planFaults(count: number): Promise<Order[]> {
  const random = fc.oneof(
    ...GROUPS.map(([weight, faults]) => ({ weight, arbitrary: fc.constantFrom(...faults) })),
  );
  const faults = [...EVERY_FAULT, ...(await draw(random, count - EVERY_FAULT.length))];
  const places = await draw(fc.nat(), count);
  return [...faults.keys()].toSorted((a, b) => places[a] - places[b]).map((index) => faults[index]);
}
