import { useMemo } from 'preact/hooks';
import { type Row, STATES, type Status } from '../protocol.ts';
import { kindOf } from './filter.ts';
import { Asides, Blank, count, Link, Mark, Unanswered } from './parts.tsx';
import { go, type Place } from './place.ts';
import { Rows } from './rows.tsx';

interface Props {
  place: Place;
  all: readonly Row[] | undefined;
  /** Those that pass every filter but that of the state. */
  rows: readonly Row[] | undefined;
  status: Status | undefined;
}

const WAITING = { failure: 'Waiting for the API server.' };

export function ListView({ place, all, rows, status }: Props) {
  const { state, kind, q, namespace } = place;
  const kinds = useMemo(() => [...new Set(all?.map(({ subject }) => kindOf(subject)))], [all]);
  const shown = useMemo(() => rows?.filter((row) => !state || row.state === state), [rows, state]);
  if (!rows || !shown) return <Unanswered answer={status?.outage && WAITING} />;
  return (
    <>
      <nav class="filters" aria-label="Filters">
        <Link to={{ state: '' }} aria-current={state === ''}>
          All <b>{count(rows.length)}</b>
        </Link>
        {STATES.filter((each) => each !== 'unknown' || state === each || rows.at(-1)?.state === each).map((each) => (
          <Link key={each} to={{ state: each }} aria-current={state === each}>
            <Mark state={each} /> <span class="word">{each}</span>{' '}
            <b>{count(rows.filter((row) => row.state === each).length)}</b>
          </Link>
        ))}
        <select aria-label="Kind" value={kind} onChange={({ currentTarget }) => go({ kind: currentTarget.value })}>
          <option value="">All kinds</option>
          {[...new Set([...kinds, kind])]
            .filter(Boolean)
            .sort()
            .map((each) => (
              <option key={each}>{each}</option>
            ))}
        </select>
      </nav>
      {shown.length > 0 ? (
        <Rows rows={shown} place={place} filter={[state, kind, q, namespace].join('\n')} />
      ) : (
        <NoRows place={place} status={status} />
      )}
      {status && status.unseen.length > 0 && (
        <details class="unseen">
          <summary>Some things cannot be shown</summary>
          <Asides texts={status.unseen} />
        </details>
      )}
    </>
  );
}

function NoRows({ place: { state, kind, q }, status }: Pick<Props, 'place' | 'status'>) {
  if (state || kind || q) {
    return (
      <Blank title="Nothing matches">
        <Link to={{ state: '', kind: '', q: '' }}>Clear the filters</Link>
      </Blank>
    );
  }
  if (!status || status.outage) return <Unanswered answer={status && WAITING} />;
  const where = status.scope;
  return (
    <Blank title={`No workloads ${where ? `in ${where}` : 'yet'}${status.unseen.length ? ' that you may see' : ''}`}>
      What you apply appears here at once. Try <code>coracle apply -f FILE</code>
    </Blank>
  );
}
