import * as berth from './berth.mjs';
import { hasMarker, redact } from './redact.mjs';

berth.hook('tool_result', (result) => {
  const content = redact(result.content);
  if (content !== result.content) return berth.modify({ content });
});

// The model has seen only the marker, so rewriting a file from memory would destroy the secret in it.
berth.hook('tool_call', ({ tool, arguments: args }) => {
  if ((tool === 'write' || tool === 'edit') && hasMarker(args.content ?? args.new_text)) {
    return berth.block('This would replace a secret with its [REDACTED] marker. Edit around it.');
  }
});

berth.serve();
