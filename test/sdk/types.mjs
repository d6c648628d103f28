// Checked by `tsc -p src/sdk`, and never run: what an author's editor infers and rejects.
import * as berth from '../../src/sdk/berth.mjs';

berth.tool(
  'typed',
  {
    description: '',
    parameters: {
      paths: { type: 'array', items: { type: 'string' } },
      depth: { type: 'integer', optional: true },
      order: { enum: ['name', 'size'], default: 'name' },
    },
  },
  (args) => {
    /** @type {{ paths: string[], depth: number | undefined, order: 'name' | 'size' }} */
    const inferred = args;
    // @ts-expect-error: it is optional
    args.depth.toFixed();
    // @ts-expect-error: there is no such argument
    return [inferred, args.path];
  },
);

// @ts-expect-error: there is no such hook
berth.hook('toolcall', () => {});
// @ts-expect-error: a verdict is not a boolean
berth.hook('tool_call', () => false);
// @ts-expect-error: the text must stay text
berth.hook('input', () => berth.modify({ text: 1 }));
// @ts-expect-error: a table needs its columns
void berth.ui.widget({ kind: 'table', rows: [] });
