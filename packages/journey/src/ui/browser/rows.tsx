// The rows of the list. Only those in view are in the document, so their number does not matter.
import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { keyOf, type Row, STAGES } from '../protocol.ts';
import { inSameOrder, kindOf, nameOf, shiftOf } from './filter.ts';
import { focus, hasModifier, isTyping } from './keys.ts';
import { followLink, Mark } from './parts.tsx';
import { adjust, hrefOf, type Place, selecting } from './place.ts';
import { useSize } from './size.ts';

const ROW_HEIGHT = 54;
const SPARE_ROWS = 8;
/** Rows keep their places for this long after the pointer has moved over them, so that a click hits what it aims at. */
const AIMING_MS = 2500;

type Scroller = RefObject<HTMLDivElement | null>;

export function Rows({ rows: latest, place, filter }: { rows: readonly Row[]; place: Place; filter: string }) {
  const scroller = useRef<HTMLDivElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const [isAiming, setAiming] = useState(false);
  const aimingEnds = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  const { height } = useSize(scroller);

  const drawn = useRef({ rows: latest, filter });
  const rows = useMemo(
    () => (isAiming && drawn.current.filter === filter ? inSameOrder(drawn.current.rows, latest) : latest),
    [latest, isAiming, filter],
  );
  // Read before the rows are drawn, since a list that gets shorter may scroll by itself.
  const scrolled = useMemo(() => scroller.current?.scrollTop ?? 0, [rows]);
  useLayoutEffect(() => {
    const [element, before] = [scroller.current, drawn.current];
    drawn.current = { rows, filter };
    if (!element) return;
    // At the very top, what is newly stuck should come into view.
    const top = Math.ceil(scrolled / ROW_HEIGHT);
    const shift = top > 0 ? shiftOf(before.rows, rows, top) : 0;
    if (before.filter !== filter) element.scrollTop = 0;
    else if (shift !== 0) element.scrollTop = scrolled + shift * ROW_HEIGHT;
    setScrollTop(element.scrollTop);
  }, [rows, filter]);

  const selectedKey = keyOf({ subject: place.subject, namespace: place.in });
  const selected = useMemo(() => rows.findIndex((row) => keyOf(row) === selectedKey), [rows, selectedKey]);
  useLayoutEffect(() => reveal(scroller.current, selected), [selectedKey]);
  useRowKeys(scroller, rows, selected);

  function aim({ pointerType }: PointerEvent): void {
    clearTimeout(aimingEnds.current);
    aimingEnds.current = setTimeout(() => setAiming(false), AIMING_MS);
    setAiming(pointerType === 'mouse');
  }

  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const inView = rows.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS);
  return (
    <div
      id="rows"
      ref={scroller}
      role="listbox"
      aria-label="Workloads"
      aria-activedescendant={selected < 0 ? undefined : `row-${selected}`}
      tabIndex={0}
      onScroll={({ currentTarget }) => setScrollTop(currentTarget.scrollTop)}
      onPointerMove={aim}
      onPointerLeave={() => setAiming(false)}
    >
      <div style={{ height: `${rows.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
        {inView.map((row, offset) => (
          <RowLink key={keyOf(row)} row={row} index={first + offset} of={rows.length} selected={selected} />
        ))}
      </div>
    </div>
  );
}

interface RowProps {
  row: Row & { isGone?: boolean };
  index: number;
  of: number;
  selected: number;
}

function RowLink({ row, index, of, selected }: RowProps) {
  const { subject, namespace, state, reason, message, ready, stages, isGone } = row;
  return (
    <a
      id={`row-${index}`}
      class={`row ${isGone ? 'gone' : state}`}
      style={{ height: `${ROW_HEIGHT}px` }}
      role="option"
      aria-selected={index === selected}
      aria-posinset={index + 1}
      aria-setsize={of}
      tabIndex={-1}
      href={hrefOf(selecting(row))}
      data-subject={subject}
      // A row leaves the document when it scrolls out of view, so the list itself holds the focus.
      onFocus={() => focus('rows')}
      onClick={(event) => followLink(event, selecting(row))}
    >
      <Mark state={isGone ? 'unchecked' : state} />
      <span class="title" title={`${subject} ${namespace}`}>
        <b>{nameOf(subject)}</b> <span>{[kindOf(subject), namespace].filter(Boolean).join(' · ')}</span>
      </span>
      <span class="stages" aria-hidden="true">
        {stages.map((stage, at) => (
          <i key={STAGES[at]} class={stage} title={`${STAGES[at]}: ${stage}`} />
        ))}
      </span>
      <span class="verdict">
        <b>{isGone ? 'No longer listed' : reason}</b> {!isGone && message}
      </span>
      <span class="ready">{ready}</span>
    </a>
  );
}

function reveal(element: HTMLElement | null, index: number): void {
  if (!element?.clientHeight || index < 0) return;
  const lowest = (index + 1) * ROW_HEIGHT - element.clientHeight;
  element.scrollTop = Math.min(Math.max(element.scrollTop, lowest), index * ROW_HEIGHT);
}

/** `j` and `k` work everywhere. The other keys are left to whatever else has the focus. */
function useRowKeys(scroller: Scroller, rows: readonly Row[], selected: number): void {
  useLayoutEffect(() => {
    function move(event: KeyboardEvent): void {
      if (hasModifier(event) || isTyping(event)) return;
      const isOurs = event.target === scroller.current || event.target === document.body;
      if (isOurs && event.key === 'Enter' && selected >= 0) focus('detail');
      const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT);
      const own = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: rows.length, Home: -rows.length };
      const steps: Record<string, number> = {
        j: 1,
        k: -1,
        ...(isOurs && { ...own, ...(selected < 0 && { Enter: 1 }) }),
      };
      const step = steps[event.key];
      if (step === undefined) return;
      event.preventDefault();
      adjust(selecting(rows[Math.min(Math.max(selected + step, 0), rows.length - 1)]));
    }
    addEventListener('keydown', move);
    return () => removeEventListener('keydown', move);
  }, [rows, selected]);
}
