import type { ComponentChildren, VNode } from 'preact';
import type { RunResult, Usage } from '../../core/agent/events.ts';
import { Icon } from './controls.tsx';

const LEVELS = {
  info: { name: 'info', label: 'Note' },
  warn: { name: 'warning', label: 'Warning' },
  error: { name: 'error', label: 'Error' },
};

export function Notice({
  level,
  children,
}: {
  level: keyof typeof LEVELS;
  children: ComponentChildren;
}): VNode {
  return (
    <div class={`line notice ${level}`}>
      <Icon {...LEVELS[level]} />
      <div class="literal">{children}</div>
    </div>
  );
}

export function RunEnd({ result: { stopReason, error, usage } }: { result: RunResult }): VNode {
  const stopped = stopReason === 'stopped';
  const facts = [stopped && 'Stopped', ...describeUsage(usage)].filter(Boolean);
  return (
    <div class="run-end">
      {error && !stopped && <Notice level={stopReason === 'error' ? 'error' : 'warn'}>{error}</Notice>}
      {facts.length > 0 && <div class="muted small">{facts.join(' · ')}</div>}
    </div>
  );
}

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

/** A figure of zero means that it is not known, so it is left out. */
function describeUsage({ input, output, cost }: Usage): string[] {
  const tokens = `${compact.format(input)} tokens in, ${compact.format(output)} out`;
  return [
    ...(input + output > 0 ? [tokens] : []),
    ...(cost > 0 ? [`$${cost.toFixed(cost < 0.1 ? 4 : 2)}`] : []),
  ];
}
