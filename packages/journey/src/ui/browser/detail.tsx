import { keyOf, stateOf } from '../protocol.ts';
import { kindOf, nameOf } from './filter.ts';
import { HistoryTab } from './history.tsx';
import { JourneyTab } from './journey.tsx';
import { closeDetail, TABS } from './keys.ts';
import type { Live } from './live.ts';
import { LogsTab } from './logs.tsx';
import { isGiven, Link, Mark, Unanswered } from './parts.tsx';
import type { Place } from './place.ts';
import { WaterfallTab } from './waterfall.tsx';

export function DetailPane({ place, live }: { place: Place; live: Live }) {
  const { subject, tab } = place;
  const outage = live.status?.outage && { failure: 'Waiting for the API server.' };
  const { detail = outage, history = outage, waterfall = outage } = live;
  const key = keyOf({ subject, namespace: place.in });
  const state = isGiven(detail) ? stateOf(detail.diagnosis) : detail ? undefined : live.rows?.get(key)?.state;

  function content() {
    if (tab === 'history') return isGiven(history) ? <HistoryTab {...history} /> : <Unanswered answer={history} />;
    if (tab === 'waterfall')
      return isGiven(waterfall) ? (
        <WaterfallTab {...waterfall} change={place.change} />
      ) : (
        <Unanswered answer={waterfall} />
      );
    // A log that is being read outlasts its pod.
    if (tab === 'logs' && (place.log || isGiven(detail)))
      return <LogsTab place={place} detail={isGiven(detail) ? detail : undefined} log={live.log} />;
    return isGiven(detail) ? <JourneyTab {...detail} /> : <Unanswered answer={detail} />;
  }

  return (
    <section class="detail" aria-label="Detail">
      <header>
        <h2>
          <Mark state={state ?? 'unchecked'} />
          <span>
            <span class="quiet">{kindOf(subject)}/</span>
            {nameOf(subject)} {place.in && <span class="where">in {place.in}</span>}
          </span>
        </h2>
        <button type="button" aria-label="Close the detail" title="Close (Esc)" onClick={closeDetail}>
          ✕
        </button>
        <nav class="tabs" aria-label="Parts of the detail">
          {TABS.map((each) => (
            <Link key={each.tab} to={{ tab: each.tab }} aria-current={tab === each.tab ? 'page' : undefined}>
              {each.title}
            </Link>
          ))}
        </nav>
      </header>
      <div id="detail" class="pane" tabIndex={-1}>
        <div key={`${key} ${tab}`} class={`tab-${tab || 'journey'}`}>
          {content()}
        </div>
      </div>
    </section>
  );
}
