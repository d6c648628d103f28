import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Row } from '../transcript.ts';
import { Call } from './call.tsx';
import { Answer, ExtensionMessage, Prompt } from './messages.tsx';
import { Notice, RunEnd } from './notices.tsx';

/** The browser skips a whole group while it is out of sight, which is far cheaper than skipping each row. */
const ROWS_IN_GROUP = 50;

/** Preact skips a node that it has drawn before, so a token costs the same however long the history is. */
export function History({ rows }: { rows: readonly Row[] }): VNode {
  return useMemo(() => {
    const groups = Array.from({ length: Math.ceil(rows.length / ROWS_IN_GROUP) }, (_, index) =>
      rows.slice(index * ROWS_IN_GROUP, (index + 1) * ROWS_IN_GROUP),
    );
    return (
      <div role="log" aria-label="Conversation" class="history">
        {groups.map((group) => (
          <div class="rows">
            {group.map((row) => (
              <RowView row={row} />
            ))}
          </div>
        ))}
      </div>
    );
  }, [rows]);
}

function RowView({ row }: { row: Row }): VNode {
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
            Trying again in {Math.ceil(row.delayMs / 1000)} s (attempt {row.attempt} of {row.maxAttempts})
          </div>
        </Notice>
      );
    case 'result':
      return <RunEnd result={row} />;
  }
}
