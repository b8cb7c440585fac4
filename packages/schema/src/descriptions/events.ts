// The same Events are served in two groups, under different names for their fields.
import type { Descriptions } from './format.ts';

const event = {
  _: 'A note that something happened to an object, as `kubectl describe` shows it. It expires, usually after an hour.',
  type: 'Normal, or Warning if something is wrong.',
  reason: 'One CamelCase word for what happened, such as FailedScheduling.',
  action: 'What the reporter did or tried to do, such as Binding.',
  eventTime: 'When it first happened, to the microsecond.',
  series: 'Set if it has happened more than once.',
  related: 'A second object that had a part in it.',
  reportingInstance: 'Which copy of that controller reports it, such as the one on a certain node.',
};

const subject = 'The object that it happened to.';
const message = 'What happened, in words for people.';
const reporter = 'The controller that reports it.';

const EventSeries = {
  _: 'Sums up the repeats of an event.',
  count: 'How many times it has happened so far.',
  lastObservedTime: 'When it last happened.',
};

export const coreEvents: Descriptions = {
  Event: {
    ...event,
    involvedObject: subject,
    message,
    reportingComponent: reporter,
    source: 'Who reports it. Newer reporters set `reportingComponent` in its place.',
    firstTimestamp: 'When it first happened. Newer reporters set `eventTime` in its place.',
    lastTimestamp: 'When it last happened. Newer reporters set `series` in its place.',
    count: 'How many times it has happened. Newer reporters set `series` in its place.',
  },
  EventSeries,
  EventSource: { _: 'Where an event comes from.', component: reporter, host: 'The node that it runs on.' },
};

export const events: Descriptions = {
  Event: {
    ...event,
    regarding: subject,
    note: message,
    reportingController: reporter,
    deprecatedSource: 'Who reports it: what the core group calls `source`.',
    deprecatedFirstTimestamp: 'When it first happened: what the core group calls `firstTimestamp`.',
    deprecatedLastTimestamp: 'When it last happened: what the core group calls `lastTimestamp`.',
    deprecatedCount: 'How many times it has happened: what the core group calls `count`.',
  },
  EventSeries,
};
