import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { highlight } from '../highlight.tsx';
import { CopyButton } from './icon.tsx';

export function CodeBlock({ code, language }: Record<'code' | 'language', string>): VNode {
  return useMemo(
    () => (
      <div class="code-block">
        <div class="code-bar">
          <span class="clipped">{language}</span>
          <CopyButton text={code} label="Copy code" />
        </div>
        <pre tabIndex={0}>{highlight(code, language)}</pre>
      </div>
    ),
    [code, language],
  );
}
