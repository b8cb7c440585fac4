// The page's one stream of events, and the state that they add up to.
import { useEffect, useRef, useState } from 'preact/hooks';
import {
  type Events,
  type Interest,
  keyOf,
  type LogLine,
  type LogUpdate,
  MAX_LOG_LINES,
  PULSE_MS,
  type Row,
  type RowChanges,
} from '../protocol.ts';
import { type Place, queryOf } from './place.ts';

export interface Log {
  lines: (LogLine & { id: number })[];
  note?: string;
}

export interface Live extends Partial<Pick<Events, 'status' | 'map' | 'nodes' | 'detail' | 'history' | 'waterfall'>> {
  rows?: ReadonlyMap<string, Row>;
  log?: Log;
  /** Since when `coracle ui` itself has not answered. */
  lostAt?: number;
}

const SILENCE_MS = 4 * PULSE_MS;
const RETRY_MS = 1000;
/** An arrow key that is held down passes many rows, and none of them is wanted. */
const SETTLE_MS = 40;

function interestOf({ view, namespace, q, subject, tab, change, log, previous, in: within }: Place): Interest {
  return {
    namespace,
    ...(view && { view, search: q }),
    ...(subject && { subject, in: within, tab, change, log, previous }),
  };
}

export function useLive(place: Place): Live {
  const [live, setLive] = useState<Live>({});
  const [attempt, setAttempt] = useState(0);
  const isVisible = useVisibility();
  const rowsVersion = useRef('');
  const interest = interestOf(place);

  // What was said of one subject must not be shown under the name of the next, even for a frame.
  const subject = keyOf({ subject: place.subject, namespace: place.in });
  const topics = {
    detail: subject,
    history: subject,
    waterfall: `${subject} ${place.change}`,
    log: `${subject} ${place.log} ${place.previous}`,
    map: place.namespace,
  };
  const heard = useRef<Record<string, string | undefined>>({});

  useEffect(() => {
    if (!isVisible) return;
    let source: EventSource | undefined;
    let timer = setTimeout(open, SETTLE_MS);

    function open(): void {
      source = new EventSource(`/events${queryOf({ ...interest, since: rowsVersion.current })}`);
      source.onerror = lose;
      expectPulse();
      on('pulse', () => ({}));
      on('rows', (changes, { rows }) => {
        rowsVersion.current = changes.version;
        return { rows: withChanges(rows, changes) };
      });
      on('log', (update, { log }) => ({ log: withLines(log, update) }));
      for (const name of ['status', 'map', 'nodes', 'detail', 'history', 'waterfall'] as const)
        on(name, (value) => ({ [name]: value }));
    }

    function on<Name extends keyof Events>(name: Name, update: (value: Events[Name], before: Live) => Live): void {
      source?.addEventListener(name, ({ data }) => {
        expectPulse();
        heard.current[name] = new Map(Object.entries(topics)).get(name);
        setLive((before) =>
          name === 'pulse' && !before.lostAt
            ? before
            : { ...before, ...update(JSON.parse(data), before), lostAt: undefined },
        );
      });
    }

    function expectPulse(): void {
      clearTimeout(timer);
      timer = setTimeout(lose, SILENCE_MS);
    }

    function lose(): void {
      close();
      setLive((before) => ({ ...before, lostAt: before.lostAt ?? Date.now() }));
      timer = setTimeout(() => setAttempt(attempt + 1), RETRY_MS);
    }

    function close(): void {
      clearTimeout(timer);
      source?.close();
    }
    return close;
  }, [JSON.stringify(interest), isVisible, attempt]);

  const outdated = Object.entries(topics).filter(([name, topic]) => heard.current[name] !== topic);
  return { ...live, ...Object.fromEntries(outdated.map(([name]) => [name, undefined])) };
}

/** A tab in the background gives its connection up. */
function useVisibility(): boolean {
  const [isVisible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const follow = () => setVisible(!document.hidden);
    follow();
    document.addEventListener('visibilitychange', follow);
    return () => document.removeEventListener('visibilitychange', follow);
  }, []);
  return isVisible;
}

function withChanges(before: Live['rows'], { isWhole, changed, removed }: RowChanges): Live['rows'] {
  const rows = new Map(isWhole ? [] : before);
  for (const key of removed) rows.delete(key);
  for (const row of changed) rows.set(keyOf(row), row);
  return rows;
}

let linesSeen = 0;

function withLines(before: Log | undefined, { isWhole, lines, note }: LogUpdate): Log {
  const kept = isWhole ? [] : (before?.lines ?? []);
  return { lines: [...kept, ...lines.map((line) => ({ ...line, id: linesSeen++ }))].slice(-MAX_LOG_LINES), note };
}
