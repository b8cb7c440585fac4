import { useEffect, useState } from 'preact/hooks';
import type { Status } from '../protocol.ts';
import { focus, VIEWS } from './keys.ts';
import type { Live } from './live.ts';
import { Link, timeOfDay } from './parts.tsx';
import { adjust, go, type Place } from './place.ts';

export function Header({ place, live: { status, lostAt } }: { place: Place; live: Live }) {
  const [state, word] = lostAt || status?.outage ? ['stuck', 'Not live'] : status ? ['healthy', 'Live'] : ['', '…'];
  function leaveSearch(event: KeyboardEvent & { currentTarget: HTMLInputElement }): void {
    if (!['Enter', 'ArrowDown', 'Escape'].includes(event.key)) return;
    if (event.key === 'Escape') adjust({ q: '' });
    event.currentTarget.blur();
    focus('rows');
  }
  return (
    <header class="top">
      <h1>
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path d="M2 11h20a10 9 0 0 1-20 0z" />
          <path class="paddle" d="M18 3l-5 8" />
        </svg>
        Coracle
      </h1>
      <nav class="tabs" aria-label="Views">
        {VIEWS.map(({ view, title }) => (
          <Link key={view} to={{ view }} aria-current={place.view === view ? 'page' : undefined}>
            {title}
          </Link>
        ))}
      </nav>
      <input
        id="search"
        type="search"
        aria-label="Search"
        placeholder="Search names, labels, reasons"
        spellcheck={false}
        maxLength={200}
        value={place.q}
        onInput={({ currentTarget }) => adjust({ q: currentTarget.value })}
        onKeyDown={leaveSearch}
      />
      {status && <NamespacePicker chosen={place.namespace} status={status} />}
      <span class={`pulse ${state}`} title={status?.server}>
        <span class="server">{status?.server.replace('https://', '')}</span> <b>{word}</b>
      </span>
    </header>
  );
}

function NamespacePicker({ chosen, status }: { chosen: string; status: Status }) {
  const { scope, isFixed, maySeeAll, namespaces } = status;
  const [typed, setTyped] = useState(scope);
  useEffect(() => setTyped(scope), [scope]);
  const choose = ({ currentTarget }: { currentTarget: { value: string } }) =>
    go({ namespace: currentTarget.value.trim() });
  if (isFixed) return <span class="namespace fixed">{scope}</span>;
  if (maySeeAll) {
    return (
      <select class="namespace" aria-label="Namespace" value={chosen} onChange={choose}>
        <option value="">All namespaces</option>
        {[...new Set([...namespaces, chosen])].filter(Boolean).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    );
  }
  // Somebody who may read only some namespaces can seldom list them.
  return (
    <>
      <input
        class="namespace"
        aria-label="Namespace"
        placeholder="Namespace"
        list="namespaces"
        spellcheck={false}
        value={typed}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onChange={choose}
      />
      <datalist id="namespaces">
        {namespaces.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

/** Above all that scrolls, so it is never out of view. */
export function Notices({ live: { status, lostAt } }: { live: Live }) {
  const lost = 'coracle ui has stopped or does not answer. If you start it again, open the URL that it prints.';
  const outage = lostAt ? { message: lost, since: lostAt } : status?.outage;
  return (
    <div role="alert">
      {outage && (
        <p class="notice">
          <b>Not live since {timeOfDay(outage.since)}.</b> {outage.message}
        </p>
      )}
    </div>
  );
}
