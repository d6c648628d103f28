import type { ComponentChildren, VNode } from 'preact';
import type { FileReference } from '../file-reference.ts';

/** The page's one listener for links opens it. The path is never an address that a browser could follow. */
export function FileLink({ path, line, children }: FileReference & { children: ComponentChildren }): VNode {
  return (
    <a
      href="#"
      class="file"
      data-path={path}
      data-line={line}
      title={`Open ${path}${line ? `:${line}` : ''}`}
    >
      {children}
    </a>
  );
}
