import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Row } from '../transcript.ts';
import { Call } from './call.tsx';
import { Answer, ExtensionMessage, Prompt } from './messages.tsx';
import { Notice, RunEnd } from './notices.tsx';

export function RowView({ row }: { row: Row }): VNode {
  return useMemo(() => viewOf(row), [row]);
}

function viewOf(row: Row): VNode {
  switch (row.type) {
    case 'user_message':
      return <Prompt text={row.text} from={row.from} />;
    case 'answer':
      return <Answer answer={row} />;
    case 'call':
      return <Call call={row} />;
    case 'extension_message':
      return <ExtensionMessage extension={row.extension} text={row.text} />;
    case 'notice':
      return <Notice level={row.level}>{row.text}</Notice>;
    case 'retry':
      return (
        <Notice level="warn">
          {row.error}
          <div class="muted">
            Retry {row.attempt} of {row.maxAttempts} in {Math.ceil(row.delayMs / 1000)} s
          </div>
        </Notice>
      );
    case 'result':
      return <RunEnd result={row} />;
  }
}
