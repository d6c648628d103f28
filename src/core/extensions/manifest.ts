import * as z from 'zod';
import { ProblemError } from '../config/problem.ts';
import { recordOf } from '../config/record.ts';
import { readUserFile } from '../config/user-file.ts';
import { parseShape } from './shapes.ts';
import { parseToml } from './toml.ts';

export const MANIFEST_FILE = 'extension.toml';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

const name = z
  .string()
  .regex(/^[^.]*$/, 'must have no dots, since a dot separates it from the name of a tool')
  .regex(/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]{0,63}$/u, 'must be 1 to 64 letters, digits, "_" or "-"')
  .regex(/^(?!(con|prn|aux|nul|com\d|lpt\d)$)/i, 'is reserved for a device on Windows');

const on = z.boolean().default(true);

// A line that is added at the end of the file lands in the last table. These two must not be lost that way.
const notDisabled = z.literal(false, 'has no effect here; move it above the first [table]').optional();
const noPin = z.never('has no effect here; move it under [run]').optional();

// Unknown keys are dropped rather than refused, so that a manifest written for another host loads.
const manifestSchema = z.object({
  name,
  version: z.string().min(1, 'must not be empty'),
  protocol: z.int().positive().optional(),
  hook_timeout_ms: z.int().positive().max(LONGEST_TIMER_MS).optional(),
  disabled: z.boolean().default(false),
  sha256: noPin,
  run: z.object({
    disabled: notDisabled,
    command: z.string().min(1, 'must not be empty'),
    args: z.array(z.string()).default([]),
    env: recordOf(z.string(), 'expected a table').default({}),
    sha256: z
      .string()
      .regex(/^[\da-f]{64}$/i, 'must be 64 hexadecimal digits')
      .toLowerCase()
      .optional(),
  }),
  resources: z.object({ skills: z.string().optional(), prompts: z.string().optional() }).optional(),
  capabilities: z
    .object({
      events: z.array(z.string()).default([]),
      tools: on,
      commands: on,
      ui: on,
      kv: on,
      session: on,
      bus: on,
      providers: on,
      exec: z.boolean().default(false),
      disabled: notDisabled,
      sha256: noPin,
    })
    .prefault({}),
});

export type Manifest = z.infer<typeof manifestSchema>;

/** `undefined` if there is no such file. Throws a `ProblemError`. */
export async function readManifest(
  file: string,
): Promise<{ manifest: Manifest; nameLine: number } | undefined> {
  const text = await readUserFile(file);
  if (text === undefined) return undefined;
  const toml = parseToml(file, text);
  const manifest = parseShape(
    manifestSchema,
    toml.value,
    (message, path) => new ProblemError({ file, line: toml.lineOf(path), message }),
  );
  return { manifest, nameLine: toml.lineOf(['name']) };
}
