import { unlessAborted } from '../../core/system/abort.ts';
import { oneLine } from '../../core/system/text.ts';
import { defineCommand, Exit } from '../command.ts';
import { startAndReport } from '../notices.ts';
import { columns, print, printJson, warn } from '../output.ts';
import { VERBOSE_OPTION, withRuntime } from '../with-runtime.ts';

export const tools = defineCommand({
  usage: 'tools',
  summary: 'List the tools that the agent has',
  arity: [0, 0],
  options: {
    json: { type: 'boolean', help: 'Print [{name, description, source, deferred}]' },
    ...VERBOSE_OPTION,
  },
  run: (_, flags) =>
    withRuntime(flags, async (runtime, signal) => {
      await startAndReport(runtime);
      await unlessAborted(runtime.mcp.fetchAnew(), signal);
      for (const text of runtime.mcp.diagnostics()) warn(text);
      const catalog = runtime.catalog.list().map(({ name, description, source, deferred }) => ({
        name,
        description,
        source: source.kind,
        deferred,
      }));
      if (flags.json) printJson(catalog, 2);
      else
        print(
          columns(
            catalog.map(({ name, source, deferred, description }) => [
              oneLine(name),
              deferred ? `${source}, deferred` : source,
              oneLine(description, 80),
            ]),
          ),
        );
      return Exit.ok;
    }),
});
