import type { Waterfall } from '../protocol.ts';
import { Asides, Link } from './parts.tsx';

const duration = (ms: number) => (ms < 10_000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

export function WaterfallTab({ objects, caveats, change }: Waterfall & { change: string }) {
  const total = Math.max(1, ...objects.flatMap(({ moments }) => moments.map(({ at }) => at)));
  const percent = (ms: number) => `${(99 * ms) / total}%`;
  return (
    <>
      <p class="aside">
        {change ? `Change ${change}` : 'The latest change'} and all that followed from it, in {duration(total)}.{' '}
        {change && <Link to={{ change: '' }}>Show the latest</Link>}
      </p>
      {objects.map(({ label, depth, moments }) => (
        <section key={label} class="fall" style={{ '--depth': Math.min(depth, 5) }}>
          <h3>{label}</h3>
          {moments.map(({ from, at, summary, writer, details }, index) => (
            <details key={index}>
              <summary>
                <span class="what">{summary}</span>
                <span class="writer">{writer}</span>
                <span class="time">{duration(at)}</span>
                <span class="bar">
                  <i style={{ marginLeft: percent(from), width: percent(at - from) }} />
                </span>
              </summary>
              <Asides texts={[`Written by ${writer}, ${duration(at - from)} after its cause.`, ...details]} />
            </details>
          ))}
        </section>
      ))}
      <Asides texts={caveats} />
    </>
  );
}
