import { useEffect, useMemo } from 'preact/hooks';
import { DetailPane } from './detail.tsx';
import { filterRows, sortRows } from './filter.ts';
import { Header, Notices } from './header.tsx';
import { useShortcuts } from './keys.ts';
import { ListView } from './list.tsx';
import { useLive } from './live.ts';
import { MapView } from './map.tsx';
import { NodesView } from './nodes.tsx';
import { Blank } from './parts.tsx';
import { usePlace } from './place.ts';
import { Summary } from './summary.tsx';

export function App() {
  const place = usePlace();
  const live = useLive(place);
  const { status } = live;
  const { view, subject, q, kind } = place;
  const namespace = status?.isFixed ? '' : place.namespace;
  useShortcuts(place);

  const all = useMemo(() => live.rows && sortRows(live.rows.values()), [live.rows]);
  const isOtherScope = Boolean(namespace && status?.scope && status.scope !== namespace);
  const rows = useMemo(
    () => (all && !isOtherScope ? filterRows(all, { q, kind, namespace }) : undefined),
    [all, q, kind, namespace, isOtherScope],
  );
  const isStale = Boolean(live.lostAt || status?.outage);
  const stuck = all?.filter(({ state }) => state === 'stuck').length;
  useEffect(() => {
    const news = isStale ? 'Not live' : stuck && `${stuck} stuck`;
    document.title = [news, subject, 'Coracle'].filter(Boolean).join(' · ');
  }, [isStale, stuck, subject]);

  function content() {
    if (status?.obstacle) return <Blank title="Nothing can be shown">{status.obstacle}</Blank>;
    if (view === 'map') return <MapView place={place} map={live.map} status={status} />;
    if (view === 'nodes') return <NodesView nodes={live.nodes} />;
    return <ListView place={place} all={all} rows={rows} status={status} />;
  }

  const hasSummary = !subject && !view && !status?.obstacle && rows !== undefined && rows.length > 0;
  return (
    <>
      <Header place={place} live={live} />
      <Notices live={live} />
      <main class={[view || 'list', subject && 'has-detail', isStale && 'stale'].filter(Boolean).join(' ')}>
        <section class="browse" aria-label="Overview">
          {content()}
        </section>
        {subject && <DetailPane place={place} live={live} />}
        {hasSummary && <Summary rows={rows} isStale={isStale} />}
      </main>
    </>
  );
}
