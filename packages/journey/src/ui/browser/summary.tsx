import { keyOf, type Row } from '../protocol.ts';
import { SHORTCUTS } from './keys.ts';
import { count, Link, Mark } from './parts.tsx';
import { selecting } from './place.ts';

const MAX_CAUSES = 20;
const MAX_NAMED = 8;

/** Beside the list while no row is chosen: what is stuck, by cause. */
export function Summary({ rows, isStale }: { rows: readonly Row[]; isStale: boolean }) {
  const stuck = rows.filter(({ state }) => state === 'stuck');
  const waiting = rows.filter(({ state }) => state === 'waiting').length;
  const causes = new Map<string, Row[]>();
  for (const row of stuck) {
    const cause = row.cause ? `${row.cause.namespace} ${row.cause.summary}` : keyOf(row);
    if (!causes.get(cause)?.push(row)) causes.set(cause, [row]);
  }
  const headline = stuck.length > 0 ? `${count(stuck.length)} of ${count(rows.length)} stuck` : 'Nothing is stuck';
  return (
    <section class="pane summary" aria-label="Summary">
      <h2>
        <Mark state={stuck.length > 0 ? 'stuck' : waiting > 0 ? 'waiting' : 'healthy'} />
        {isStale ? `When last seen: ${headline.toLowerCase()}` : headline}
      </h2>
      {waiting > 0 && <p class="aside">{count(waiting)} still on the way.</p>}
      {[...causes]
        .sort(([, a], [, b]) => b.length - a.length)
        .slice(0, MAX_CAUSES)
        .map(([cause, held]) => (
          <article key={cause} class="finding stuck">
            <h3>
              {held[0]?.cause?.summary ?? held[0]?.reason}{' '}
              <span class="quiet">{(held[0]?.cause ?? held[0])?.namespace}</span>
            </h3>
            <p>{held[0]?.message}</p>
            <p class="chips">
              {held.slice(0, MAX_NAMED).map((row) => (
                <Link key={keyOf(row)} to={selecting(row)} title={row.namespace}>
                  {row.subject}
                </Link>
              ))}
              {held.length > MAX_NAMED && `and ${count(held.length - MAX_NAMED)} more`}
            </p>
          </article>
        ))}
      {causes.size > MAX_CAUSES && <p class="aside">The list has {count(causes.size - MAX_CAUSES)} more causes.</p>}
      <dl class="shortcuts" aria-label="Keys">
        {SHORTCUTS.map(([keys, effect]) => (
          <div key={keys}>
            <dt>
              {keys.split(' ').map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{effect}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
