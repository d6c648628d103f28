export const ErrorCode = {
  InvalidRequest: -32600,
  MethodNotFound: -32601,
  InvalidParams: -32602,
  InternalError: -32603,
  Blocked: -32000,
  NoUI: -32001,
  NotTrusted: -32002,
  ContextViolation: -32003,
  CapabilityDisabled: -32004,
  Cancelled: -32800,
} as const;

/** An error reply: one that an extension sent, or one to send it. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}
