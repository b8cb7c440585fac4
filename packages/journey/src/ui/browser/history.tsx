import { useState } from 'preact/hooks';
import { plural } from '../../diagnosis.ts';
import type { History } from '../protocol.ts';
import { Asides, Link, timeOfDay } from './parts.tsx';

export function HistoryTab({ changes, fights, caveats }: History) {
  const [withStatus, setWithStatus] = useState(false);
  const ofStatus = changes.filter(({ isStatus }) => isStatus).length;
  return (
    <>
      {fights.map((fight) => (
        <p key={fight} class="finding waiting">
          {fight}
        </p>
      ))}
      <div class="controls">
        <label>
          <input type="checkbox" checked={withStatus} onChange={() => setWithStatus(!withStatus)} />
          Show {plural(ofStatus, 'change')} of status
        </label>
      </div>
      <ol class="changes">
        {changes
          .filter(({ isStatus }) => withStatus || !isStatus)
          .map((change) => (
            <Change key={change.id} {...change} />
          ))}
      </ol>
      <Asides texts={caveats} />
    </>
  );
}

function Change({ id, time, writer, summary, cause, fields, moreFields, isStatus }: History['changes'][number]) {
  return (
    <li class={isStatus ? 'of-status' : ''}>
      <time title={new Date(time).toISOString()}>{timeOfDay(time)}</time>
      <div>
        <p>
          <b>{summary}</b> <span class="quiet">by {writer}</span>
        </p>
        {cause && <p class="quiet">after {cause}</p>}
        {fields.map(({ path, action, from, to }) => (
          <p key={path} class="field">
            {path}: {from && <del>{from}</del>} {from && to ? '→' : <i>{action}</i>} {to && <ins>{to}</ins>}
          </p>
        ))}
        {moreFields > 0 && <p class="quiet">and {plural(moreFields, 'more field')}</p>}
      </div>
      <Link to={{ tab: 'waterfall', change: id }}>Waterfall</Link>
    </li>
  );
}
