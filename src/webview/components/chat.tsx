import type { VNode } from 'preact';
import { useLayoutEffect, useReducer } from 'preact/hooks';
import { post, saveDraft, savedDraft } from '../host.ts';
import type { HostMessage } from '../messages.ts';
import { initialState, nextState } from '../page-state.ts';
import type { Transcript } from '../transcript.ts';
import { Composer } from './composer.tsx';
import { Byline, Icon } from './controls.tsx';
import { History } from './history.tsx';
import { Answer, Queued } from './messages.tsx';
import { Scroller } from './scroller.tsx';
import { Banners, Welcome } from './welcome.tsx';

export function Chat(): VNode | null {
  const [{ transcript, setup, draft, outbox }, dispatch] = useReducer(nextState, savedDraft(), initialState);
  const { rows, streaming, running, asking, widgets } = transcript;

  useLayoutEffect(() => {
    window.addEventListener('message', ({ data }: MessageEvent<HostMessage>) => dispatch(data));
    post({ type: 'ready' });
  }, []);
  useLayoutEffect(() => saveDraft(draft), [draft]);

  if (!setup) return null;
  const empty = rows.length === 0 && outbox.length === 0 && !running;
  return (
    <main>
      <Banners setup={setup} />
      {empty ? (
        <Welcome setup={setup} />
      ) : (
        <Scroller prompts={outbox.length} label={asking.length > 0 ? 'Go to approval' : 'Go to latest'}>
          <History rows={rows} />
          <div class="rows">
            {streaming && <Answer answer={streaming} streaming />}
            {outbox.map((text) => (
              <Queued text={text} />
            ))}
            <Activity transcript={transcript} />
          </div>
        </Scroller>
      )}
      {[...widgets].map(([extension, text]) => (
        <section key={extension} class="widget" aria-label={`Widget of ${extension}`} tabIndex={0}>
          <Byline extension={extension} />
          <div class="literal">{text}</div>
        </section>
      ))}
      <Composer
        draft={draft}
        model={setup.model}
        running={running}
        stoppable={running || asking.length > 0}
        onType={(text) => dispatch({ type: 'typed', draft: text })}
        onSubmit={() => {
          post({ type: 'send', text: draft });
          dispatch({ type: 'submitted' });
        }}
      />
    </main>
  );
}

function Activity({ transcript: { running, asking } }: { transcript: Transcript }): VNode {
  const waiting = asking.length > 0;
  return (
    <div role="status" class="line muted">
      {(waiting || running) && <Icon name={waiting ? 'bell' : 'loading'} />}
      {waiting ? 'Waiting for your approval' : running && 'Working…'}
    </div>
  );
}
