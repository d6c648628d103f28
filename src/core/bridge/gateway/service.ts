import type { Runtime } from '../../runtime.ts';
import type { Caller } from '../../tools/call.ts';
import type { Tool } from '../../tools/tool.ts';
import type { ToolService } from '../serve.ts';

/**
 * Berth's extension and MCP tools, for another agent, which has tools of its own for files and commands.
 * Nothing starts until a client asks. Its calls belong to no chat, so Stop and New Chat leave them alone.
 */
export function gatewayService(runtime: Runtime, isReadOnly: () => boolean): ToolService {
  const offered = (): Tool[] =>
    runtime.catalog
      .list()
      .filter(({ source, readOnly }) => source.kind !== 'builtin' && (readOnly || !isReadOnly()));
  const fingerprint = (): string =>
    JSON.stringify(
      offered().map(({ name, description, parameters, readOnly }) => [
        name,
        description,
        parameters,
        readOnly,
      ]),
    );

  return {
    async tools() {
      await runtime.ready();
      await runtime.mcp.fetchMissing();
      return offered();
    },
    call(call, options) {
      const caller: Caller = {
        name: 'MCP client',
        readOnly: isReadOnly(),
        grants: new Set(),
        // The client has asked its own user.
        approve: () => Promise.resolve({ decision: 'once', by: 'MCP client' }),
      };
      return runtime.gate.call(call, { ...options, caller });
    },
    // Listing refreshes the runtime, so announcing every change of the runtime's would never end.
    onToolsChanged(listener) {
      let announced = fingerprint();
      return runtime.onChange(() => {
        const current = fingerprint();
        if (current !== announced) listener();
        announced = current;
      });
    },
  };
}
