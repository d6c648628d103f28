import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Validator } from '@cfworker/json-schema';

const FOLDER = resolve(import.meta.dirname, '../../../shared/sep');
if (!existsSync(FOLDER)) {
  throw new Error(`These tests need SEP's fixtures.json and methods/*.schema.json in ${FOLDER}.`);
}

const read = (path: string) => JSON.parse(readFileSync(join(FOLDER, path), 'utf8'));

/** How `value` departs from a shape such as `hook#Params`. */
export function faults(shape: string, value: unknown) {
  const [file, definition] = shape.split('#');
  const { $defs } = read(`methods/${file}.schema.json`);
  const { errors } = new Validator({ $defs, $ref: `#/$defs/${definition}` }, '2020-12').validate(value);
  return errors.map(({ instanceLocation, error }) => `${shape} ${instanceLocation}: ${error}`);
}

const { $comment: _, $invalid, ...valid } = read('fixtures.json');

export const FIXTURES = [
  ...Object.entries<any>(valid).map(([name, fixture]) => ({ ...fixture, name, valid: true })),
  ...$invalid.map((fixture: any) => ({ ...fixture, valid: false })),
].map(({ name, valid, instance, $schema_ref }) => ({
  name,
  valid,
  instance,
  shape: $schema_ref.replace(/^methods\/(.+)\.schema\.json#\/\$defs\//, '$1#'),
}));
