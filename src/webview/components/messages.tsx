import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { renderMarkdown } from '../markdown.tsx';
import type { AnswerRow } from '../transcript.ts';
import { Byline, Disclosure, Icon } from './controls.tsx';

function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{renderMarkdown(text)}</div>, [text]);
}

export function Prompt({ text, from }: { text: string; from: string | undefined }): VNode {
  return (
    <article class="prompt" aria-label={from ? `Prompt from ${from}` : 'You'}>
      {from && <Byline extension={from} />}
      <div class="literal">{text}</div>
    </article>
  );
}

export function Queued({ text }: { text: string }): VNode {
  return (
    <article class="prompt queued" aria-label="Queued">
      <div class="literal">{text}</div>
    </article>
  );
}

export function Answer({ answer, streaming }: { answer: AnswerRow; streaming?: boolean }): VNode {
  const { text, thinking, incomplete } = answer;
  const summary = (
    <>
      <Icon name="lightbulb" />
      {streaming && !text ? 'Thinking…' : 'Thought'}
    </>
  );
  return (
    <article class="answer" aria-label="Agent" aria-busy={streaming}>
      {thinking.trim() && (
        <div class="muted">
          <Disclosure summary={summary}>
            <Markdown text={thinking} />
          </Disclosure>
        </div>
      )}
      {text && <Markdown text={text} />}
      {incomplete && <div class="muted small">This answer was not finished.</div>}
    </article>
  );
}

export function ExtensionMessage({ extension, text }: Record<'extension' | 'text', string>): VNode {
  return (
    <article class="from-extension" aria-label={`Message from ${extension}`}>
      <Byline extension={extension} />
      <Markdown text={text} />
    </article>
  );
}
