import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { post } from '../host.ts';
import type { PageMessage } from '../messages.ts';
import { Icon } from './icon.tsx';

export function Byline({ extension }: { extension: string }): VNode {
  return (
    <div class="line byline">
      <Icon name="extensions" label="Extension" />
      {extension}
    </div>
  );
}

interface HostButtonProps {
  message: PageMessage;
  primary?: boolean;
  children: ComponentChildren;
}

export function HostButton({ message, primary, children }: HostButtonProps): VNode {
  return (
    <button type="button" class={primary ? 'primary' : 'secondary'} onClick={() => post(message)}>
      {children}
    </button>
  );
}

/** Its content is drawn only while it is open. */
export function Disclosure({ summary, children }: Record<'summary' | 'children', ComponentChildren>): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="disclosure" aria-expanded={open} onClick={() => setOpen(!open)}>
        {summary}
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
      </button>
      {open && <div class="disclosed">{children}</div>}
    </>
  );
}
