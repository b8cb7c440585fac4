// The small pieces that several views share.
import type { AnchorHTMLAttributes, ComponentChildren } from 'preact';
import type { StepState } from '../../diagnosis.ts';
import type { Answer, MapBox, PodSummary } from '../protocol.ts';
import { nameOf } from './filter.ts';
import { go, hrefOf, type Place, selecting } from './place.ts';

type LinkProps = { to: Partial<Place> } & Pick<
  AnchorHTMLAttributes<HTMLAnchorElement>,
  'children' | 'class' | 'style' | 'title' | 'aria-label' | 'aria-current'
>;

/** A real link, so that it can also be opened in another tab. */
export function Link({ to, ...attributes }: LinkProps) {
  return <a {...attributes} href={hrefOf(to)} onClick={(event) => followLink(event, to)} />;
}

export function followLink(event: MouseEvent, to: Partial<Place>): void {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(to);
}

type Marked = MapBox['state'] | StepState['state'];

const TICK = 'M4.8 8.3l2.2 2.2 4.2-4.8';
const CROSS = 'M5.4 5.4l5.2 5.2m0-5.2l-5.2 5.2';
const SHAPES: Partial<Record<Marked, string>> = {
  healthy: TICK,
  passed: TICK,
  stuck: CROSS,
  missing: CROSS,
  waiting: 'M8 4.6V8l2.4 1.5',
  unknown: 'M6.2 6.3a1.8 1.8 0 1 1 1.8 1.9v.8m0 2.2v.1',
  skipped: 'M5.5 8h5',
};

/** A state as a shape, so that it does not depend on colour. */
export function Mark({ state }: { state: Marked }) {
  return (
    <svg class={`mark ${state}`} viewBox="0 0 16 16" role="img" aria-label={state}>
      <circle cx="8" cy="8" r="7.25" />
      <path d={SHAPES[state]} />
    </svg>
  );
}

export function PodDots({ pods }: { pods: readonly PodSummary[] }) {
  return (
    <span class="dots">
      {pods.map((pod) => {
        const label = `${nameOf(pod.subject)}: ${pod.word}`;
        return (
          <Link key={`${pod.namespace} ${pod.subject}`} to={selecting(pod)} title={label} aria-label={label}>
            <Mark state={pod.state} />
          </Link>
        );
      })}
    </span>
  );
}

export function Blank({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="blank">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export const isGiven = <T extends object>(answer: Answer<T> | undefined): answer is T =>
  answer !== undefined && !('failure' in answer);

/** In place of an answer that has not come, or is a failure. */
export function Unanswered({ answer }: { answer: { failure: string } | undefined }) {
  if (!answer) return <p class="blank late">Loading…</p>;
  return <p class="blank">{answer.failure.replace(/^./, (first) => first.toUpperCase())}</p>;
}

export function Asides({ texts }: { texts: readonly string[] }) {
  return (
    <>
      {texts.map((text) => (
        <p key={text} class="aside">
          {text}
        </p>
      ))}
    </>
  );
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

export const timeOfDay = (time: number): string => (Number.isFinite(time) ? clock.format(time) : '');

export const count = (number: number): string => number.toLocaleString('en');
