import { type CronJob, CronJobs, type FieldError, messageOf } from '@coracle/api';
import { parseSchedule } from '@coracle/api/schedule';
import { column, count, NONE, selectorText, since, table, templateColumns, wide } from '../kind/columns.ts';
import { disabled } from '../kind/disabled-fields.ts';
import { builtIn, specOf, status } from '../kind/served.ts';
import { disabledInPodSpec } from '../pod/disabled-fields.ts';
import { checkTemplate } from '../pod/spec.ts';
import { hostnameWarnings, podWarnings } from '../pod/warnings.ts';
import { newFaultsOf } from '../validation/field.ts';
import { type Format, nonNegative } from '../validation/formats.ts';
import { defaultJobTemplate, indexWarnings } from './job.ts';
import { checkJobSpec } from './job-validation.ts';

/** Its Jobs' names add eleven characters, and must fit in a label. */
const MAX_NAME_LENGTH = 52;

export const cronJobKind = builtIn(CronJobs, {
  defaults({ spec }) {
    spec.concurrencyPolicy ||= 'Allow';
    spec.suspend ??= false;
    spec.successfulJobsHistoryLimit ??= 3;
    spec.failedJobsHistoryLimit ??= 1;
    if (spec.jobTemplate.spec) defaultJobTemplate(spec.jobTemplate.spec);
  },
  dropDisabledFields: disabled(...disabledInPodSpec('spec.jobTemplate.spec.template.spec')),
  validate,
  warnings,
  generationOf: specOf,
  columns: table<CronJob>(
    column('Schedule', ({ spec }) => spec.schedule),
    column('Timezone', ({ spec }) => spec.timeZone ?? NONE),
    { name: 'Suspend', type: 'boolean', cell: ({ spec }) => (spec.suspend ? 'True' : 'False') },
    count('Active', ({ status }) => status.active?.length),
    column('Last Schedule', ({ status }, now) =>
      status.lastScheduleTime ? since(status.lastScheduleTime, now) : NONE,
    ),
    ...templateColumns<CronJob>(({ spec }) => spec.jobTemplate.spec?.template),
    wide('Selector', ({ spec }) => selectorText(spec.jobTemplate.spec?.selector)),
  ),
  subresources: { status },
});

function warnings({ metadata, spec }: CronJob, old: CronJob | undefined): string[] {
  if (metadata.generation === old?.metadata.generation) return [];
  return [
    ...(old ? [] : hostnameWarnings(metadata.name, 'Pod names and hostnames')),
    ...indexWarnings(spec.jobTemplate.spec ?? {}, 'spec.jobTemplate.spec'),
    ...podWarnings(spec.jobTemplate.spec?.template, 'spec.jobTemplate.spec.template.'),
  ];
}

async function validate(cronJob: CronJob, old: CronJob | undefined): Promise<FieldError[]> {
  const scheduleFaults = await faultsOfSchedule(cronJob.spec.schedule);
  return newFaultsOf(cronJob, old, (root) => {
    const spec = root.at('spec');
    spec
      .at('schedule')
      .required()
      .is((schedule) => (schedule === cronJob.spec.schedule ? scheduleFaults : []));
    spec.at('timeZone').is(timeZoneName);
    spec.at('concurrencyPolicy').oneOf(['Allow', 'Forbid', 'Replace']);
    for (const key of ['startingDeadlineSeconds', 'successfulJobsHistoryLimit', 'failedJobsHistoryLimit'] as const) {
      spec.at(key).is(nonNegative);
    }
    const job = spec.at('jobTemplate').at('spec');
    checkJobSpec(job, old?.spec.jobTemplate.spec);
    checkTemplate(job.at('template'));
    job.at('selector').ifSet((selector) => selector.invalid('`selector` will be auto-generated'));
    if (job.value?.manualSelector) job.at('manualSelector').oneOf(['nil', 'false']);
    root
      .at('metadata')
      .at('name')
      .is((name) => (name.length > MAX_NAME_LENGTH ? [`must be no more than ${MAX_NAME_LENGTH} characters`] : []));
  });
}

/** It asks the controller's own parser, so that whatever is accepted will run. */
async function faultsOfSchedule(schedule = ''): Promise<string[]> {
  if (schedule.length > 1024) return ['must be no more than 1024 characters'];
  if (schedule.includes('TZ')) return ['cannot use TZ or CRON_TZ in schedule, use timeZone field instead'];
  const fields = schedule.trim().split(/\s+/);
  if (!schedule.startsWith('@') && fields.length !== 5) {
    return [`expected exactly 5 fields, found ${fields.length}: [${fields.join(' ')}]`];
  }
  // The parser takes 7 for Sunday, and Kubernetes does not.
  if (/(^|[,-])7($|[,/])/.test(fields[4] ?? '')) return [`end of range (7) above maximum (6): ${fields[4]}`];
  return parseSchedule(schedule, 'UTC').then(
    () => [],
    (error) => [messageOf(error)],
  );
}

const timeZoneName: Format = (zone) => {
  if (!zone) return ['timeZone must be nil or non-empty string'];
  if (zone.toLowerCase() === 'local')
    return ['timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones'];
  return isTimeZone(zone) ? [] : [`unknown time zone ${zone}`];
};

function isTimeZone(timeZone: string): boolean {
  try {
    return /^[A-Z]/.test(timeZone) && Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}
