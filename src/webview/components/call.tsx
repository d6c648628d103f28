import type { VNode } from 'preact';
import { oneLine, printable } from '../../core/system/text.ts';
import type { CallOutcome } from '../../core/tools/call.ts';
import { summarizeArguments } from '../../core/tools/summary.ts';
import type { ToolProgress } from '../../core/tools/tool.ts';
import type { CallRow } from '../transcript.ts';
import { Approval } from './approval.tsx';
import { Arguments, Diff } from './code.tsx';
import { Disclosure, HostButton, Icon } from './controls.tsx';

const STATES = {
  running: { name: 'loading', label: 'Running' },
  asking: { name: 'question', label: 'Needs approval' },
  ok: { name: 'check', label: 'Done' },
  error: { name: 'error', label: 'Failed' },
  denied: { name: 'circle-slash', label: 'Denied' },
  blocked: { name: 'shield', label: 'Blocked' },
  cancelled: { name: 'stop-circle', label: 'Cancelled' },
};

export function Call({ call }: { call: CallRow }): VNode {
  const { tool, caller, approval, progress, diff, outcome } = call;
  const state = outcome?.status ?? (approval ? 'asking' : 'running');
  const gist = oneLine(summarizeArguments(call.arguments));
  const summary = (
    <>
      <Icon {...STATES[state]} />
      <span class="tool clipped">{oneLine(tool)}</span>
      <span class="gist clipped muted" title={gist}>
        {gist}
      </span>
    </>
  );
  return (
    <div class={`call ${state}`}>
      <Disclosure summary={summary}>
        <Arguments value={call.arguments} />
        {outcome?.content && (
          <div>
            <div class="muted small">Result</div>
            <pre class="output" tabIndex={0}>
              {printable(outcome.content)}
            </pre>
          </div>
        )}
      </Disclosure>
      {caller !== 'agent' && !approval && (
        <div class="aside muted small">Called by {caller === 'user' ? 'you' : caller}</div>
      )}
      {approval && <Approval request={approval} />}
      {progress && <Progress progress={progress} />}
      {state === 'ok' && diff && <Diff diff={diff} />}
      {outcome && <Reason outcome={outcome} />}
    </div>
  );
}

function Progress({ progress: { message, progress } }: { progress: ToolProgress }): VNode {
  return (
    <div class="aside" aria-live="off">
      {progress !== undefined && <progress value={progress} aria-label="Progress" />}
      {message && <div class="clipped muted small">{lastLine(message)}</div>}
    </div>
  );
}

/** Why a call came to nothing, in sight without a click. */
function Reason({ outcome: { status, content, brokenGuard } }: { outcome: CallOutcome }): VNode | null {
  if (status === 'ok' || status === 'cancelled') return null;
  if (status === 'error') return <div class="aside clipped muted small">{lastLine(content)}</div>;
  return (
    <div class="aside">
      <div class="literal">{printable(content)}</div>
      {brokenGuard && (
        <div class="buttons" role="group" aria-label={`Broken guard ${brokenGuard}`}>
          <HostButton message={{ type: 'restart_extension', extension: brokenGuard }}>Restart</HostButton>
          <HostButton message={{ type: 'show_log', extension: brokenGuard }}>Show Log</HostButton>
          <HostButton message={{ type: 'disable_extension', extension: brokenGuard }}>Disable</HostButton>
        </div>
      )}
    </div>
  );
}

function lastLine(text: string): string {
  const trimmed = text.trimEnd();
  return oneLine(trimmed.slice(trimmed.lastIndexOf('\n') + 1));
}
