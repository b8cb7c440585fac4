// One stored Event, served in two groups that name its fields differently.

import { type Event, Events, type EventsEvent, EventsEvents } from '@coracle/api';
import { column, since, wide } from '../kind/columns.ts';
import type { Column } from '../kind/kind.ts';
import { builtIn, convertedBy, selectable } from '../kind/served.ts';
import { type Field, newFaultsOf, validating } from '../validation/field.ts';
import { pathSegment, qualifiedName } from '../validation/formats.ts';

const MAX_LENGTHS = { reportingInstance: 128, action: 128, reason: 128, message: 1024 } as const;
const REFERENCE_KEYS = ['kind', 'namespace', 'name', 'uid', 'apiVersion', 'resourceVersion', 'fieldPath'] as const;

const firstSeen = (event: Event) => event.firstTimestamp ?? event.eventTime;
const sourceOf = (event: Event) => event.source?.component || event.reportingComponent;

const columns: Column<Event>[] = [
  column('Last Seen', (event, now) =>
    since(event.series?.lastObservedTime ?? event.lastTimestamp ?? firstSeen(event), now),
  ),
  column('Type', ({ type = '' }) => type),
  column('Reason', ({ reason = '' }) => reason),
  column('Object', ({ involvedObject: { kind = '', name } }) => kind.toLowerCase() + (name ? `/${name}` : '')),
  wide('Subobject', ({ involvedObject }) => involvedObject.fieldPath ?? ''),
  wide('Source', (event) =>
    [sourceOf(event), event.source?.host || event.reportingInstance].filter(Boolean).join(', '),
  ),
  column('Message', ({ message = '' }) => message.trim()),
  wide('First Seen', (event, now) => since(firstSeen(event), now)),
  wide('Count', ({ series, count }) => series?.count ?? (count || 1)),
  { ...wide('Name', ({ metadata }) => metadata.name), format: 'name' },
];

function referenceFields<T>(prefix: string, referenceOf: (event: T) => Event['involvedObject'] | undefined) {
  return Object.fromEntries(REFERENCE_KEYS.map((key) => [`${prefix}.${key}`, (event: T) => referenceOf(event)?.[key]]));
}

export const eventKind = builtIn(Events, {
  // It is named after its object, which may have a name such as `system:node`.
  validateName: pathSegment,
  validate: validating((event) => checkEvent(event, 'reportingComponent')),
  createOnUpdate: true,
  columns,
  fields: selectable<Event>({
    ...referenceFields<Event>('involvedObject', ({ involvedObject }) => involvedObject),
    reason: ({ reason }) => reason,
    reportingComponent: ({ reportingComponent }) => reportingComponent,
    source: sourceOf,
    type: ({ type }) => type,
  }),
});

/** With the newer API, only the series of an event may change. */
const FIXED_FIELDS = [
  'involvedObject',
  'reason',
  'message',
  'type',
  'eventTime',
  'action',
  'reportingComponent',
  'reportingInstance',
  'related',
  'source',
  'firstTimestamp',
  'lastTimestamp',
  'count',
] as const;

export const newerEventKind = builtIn(EventsEvents, {
  validate: (event, old) =>
    newFaultsOf(toCore(event), old && toCore(old), (root) => {
      checkEvent(root, 'reportingController');
      root.at('series').ifSet((series) => {
        if ((series.value?.count ?? 0) < 2) series.at('count').invalid('should be at least 2');
        series.at('lastObservedTime').required();
      });
      if (old) {
        const before = toCore(old);
        for (const key of FIXED_FIELDS)
          root
            .at(key)
            .reportedAt(root.child(key.replace('Component', 'Controller')))
            .unchanged(before[key]);
        return;
      }
      root.at('eventTime').required();
      root.at('type').mustBe((type) => (type === 'Normal' || type === 'Warning' ? [] : [`has invalid value: ${type}`]));
      for (const key of root.keysSet(['firstTimestamp', 'lastTimestamp', 'count']))
        root.at(key).invalid('needs to be unset');
      if (root.value?.source?.component || root.value?.source?.host) root.at('source').invalid('needs to be unset');
    }),
  createOnUpdate: true,
  columns: columns.map((each) => ({ ...each, cell: (event, now) => each.cell(toCore(event), now) })),
  fields: selectable<EventsEvent>({
    ...referenceFields<EventsEvent>('regarding', ({ regarding }) => regarding),
    reason: ({ reason }) => reason,
    reportingController: ({ reportingController }) => reportingController,
    type: ({ type }) => type,
  }),
  conversion: convertedBy(Events, toCore, fromCore),
});

function checkEvent(event: Field<Event>, reporterName: string): void {
  const { metadata, involvedObject, eventTime } = event.value ?? {};
  // Events about cluster-scoped objects live in the default namespace, or with the newer API in kube-system too.
  const allowed = involvedObject?.namespace ? [involvedObject.namespace] : ['default', 'kube-system'];
  const isExempt = eventTime && involvedObject?.namespace;
  if (!isExempt && !allowed.includes(metadata?.namespace ?? '')) {
    event.at('involvedObject').at('namespace').invalid('does not match event.namespace');
  }
  if (!eventTime) return;
  const reporter = event.child(reporterName);
  event.at('reportingComponent').reportedAt(reporter).required().mustBe(qualifiedName);
  for (const key of ['reportingInstance', 'action', 'reason', 'message'] as const) {
    if (key !== 'message') event.at(key).required();
    if ((event.value?.[key]?.length ?? 0) > MAX_LENGTHS[key])
      event.at(key).holding('').invalid(`can have at most ${MAX_LENGTHS[key]} characters`);
  }
}

const NEWER_NAMES = [
  ['involvedObject', 'regarding'],
  ['message', 'note'],
  ['reportingComponent', 'reportingController'],
  ['source', 'deprecatedSource'],
  ['firstTimestamp', 'deprecatedFirstTimestamp'],
  ['lastTimestamp', 'deprecatedLastTimestamp'],
  ['count', 'deprecatedCount'],
] as const;

const toNewer = new Map<string, string>(NEWER_NAMES);
const toOlder = new Map<string, string>(NEWER_NAMES.map(([older, newer]) => [newer, older]));

function renamed<To>(event: object, names: Map<string, string>, apiVersion: string): To {
  const fields = Object.entries(event).map(([key, value]) => [names.get(key) ?? key, value]);
  return { ...Object.fromEntries(fields), apiVersion };
}

function toCore(event: EventsEvent): Event {
  return renamed(event, toOlder, Events.apiVersion);
}

function fromCore(event: Event): EventsEvent {
  return renamed(event, toNewer, EventsEvents.apiVersion);
}
