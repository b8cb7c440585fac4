import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type Detail, type LogLine, MAX_LOG_LINES } from '../protocol.ts';
import { Coloured } from './coloured.tsx';
import { nameOf } from './filter.ts';
import type { Log } from './live.ts';
import { Blank, count, timeOfDay } from './parts.tsx';
import { adjust, go, type Place } from './place.ts';
import { useHeldWhileSelected } from './selection.ts';

export function LogsTab({ place, detail, log }: { place: Place; detail?: Detail; log: Log | undefined }) {
  const [wraps, setWraps] = useState(true);
  const choices = (detail?.pods ?? []).flatMap((pod) => pod.containers.map((name) => `${nameOf(pod.subject)}/${name}`));
  const telling = detail?.diagnosis.findings.find((finding) => finding.log)?.log;
  const suggested = telling ? `${telling.pod}/${telling.container}` : choices[0];
  // Once in the URL, the choice stays, whatever becomes of the other pods.
  useLayoutEffect(() => {
    if (!place.log && suggested) adjust({ log: suggested });
  }, [place.log, suggested]);
  if (!place.log) return <Blank title="It has no pods, and so no logs" />;
  return (
    <>
      <div class="controls">
        <select
          aria-label="Pod and container"
          value={place.log}
          onChange={({ currentTarget }) => go({ log: currentTarget.value })}
        >
          {[...new Set([...choices, place.log])].map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
        <label>
          <input
            type="checkbox"
            checked={place.previous !== ''}
            onChange={({ currentTarget }) => go({ previous: currentTarget.checked ? 'true' : '' })}
          />
          Previous run
        </label>
        <label>
          <input type="checkbox" checked={wraps} onChange={() => setWraps(!wraps)} />
          Wrap
        </label>
      </div>
      <Lines key={`${place.log} ${place.previous}`} log={log} wraps={wraps} />
    </>
  );
}

/** It follows the end of the log. While the reader is further up, or selects text, new lines wait. */
function Lines({ log, wraps }: { log: Log | undefined; wraps: boolean }) {
  const element = useRef<HTMLDivElement>(null);
  const [paused, setPaused] = useState<Log | undefined>(undefined);
  const shown = useHeldWhileSelected(element, paused ?? log);
  const lines = shown?.lines ?? [];
  useLayoutEffect(() => {
    if (!paused) element.current?.scrollTo({ top: element.current.scrollHeight });
  }, [shown, paused, wraps]);

  function onScroll({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: { currentTarget: Element }): void {
    setPaused(scrollHeight - scrollTop - clientHeight > 24 ? shown : undefined);
  }
  function resume(): void {
    getSelection()?.removeAllRanges();
    setPaused(undefined);
  }
  const following = lines.length === MAX_LOG_LINES ? `Following the last ${count(MAX_LOG_LINES)} lines.` : 'Following.';
  return (
    <>
      <div
        ref={element}
        class={`log ${wraps ? 'wraps' : ''}`}
        role="log"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        tabIndex={0}
        onScroll={onScroll}
      >
        {lines.map((line) => (
          <Line key={line.id} line={line} />
        ))}
      </div>
      <p class="log-state" role="status">
        {lines.at(-1) !== log?.lines.at(-1) ? (
          <button type="button" onClick={resume}>
            New lines wait while you read. Show them
          </button>
        ) : (
          (log?.note ?? (log ? `${lines.length === 0 ? 'Nothing is written yet. ' : ''}${following}` : 'Loading…'))
        )}
      </p>
    </>
  );
}

function Line({ line }: { line: LogLine }) {
  return useMemo(
    () => (
      <div>
        <time title={line.time}>{timeOfDay(Date.parse(line.time))}</time>
        <span>
          <Coloured text={line.text} />
          {line.cut && <mark>… {count(line.cut)} more characters</mark>}
        </span>
      </div>
    ),
    [line],
  );
}
