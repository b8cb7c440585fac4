import { isConditionTrue, isDeleting, type Job, type JobSpec, Jobs } from '@coracle/api';
import { column, humanDuration, selectorText, table, templateColumns, wide } from '../kind/columns.ts';
import { disabled } from '../kind/disabled-fields.ts';
import { builtIn, selectable, specOf } from '../kind/served.ts';
import { defaultTemplate } from '../pod/defaults.ts';
import { disabledInPodSpec } from '../pod/disabled-fields.ts';
import { validating } from '../validation/field.ts';
import { labelValue } from '../validation/formats.ts';
import { jobStatus } from './job-status.ts';
import { checkJob } from './job-validation.ts';
import { workloadWarnings } from './selected-template.ts';

/** A Job with no labels of its own has its template's, and so gains those that the template is about to gain. */
const inheritedLabels = new WeakSet<object>();

export const jobKind = builtIn(Jobs, {
  defaults({ metadata, spec }) {
    if (spec.parallelism === undefined) spec.completions ??= 1;
    spec.parallelism ??= 1;
    // With a limit for each index, the one for the whole Job is out of the way.
    spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1;
    spec.completionMode ??= 'NonIndexed';
    spec.suspend ??= false;
    spec.manualSelector ??= false;
    spec.podReplacementPolicy ??= spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed';
    defaultJobTemplate(spec);
    if (metadata.labels || !spec.template.metadata?.labels) return;
    metadata.labels = { ...spec.template.metadata.labels };
    inheritedLabels.add(metadata.labels);
  },
  dropDisabledFields: disabled(...disabledInPodSpec('spec.template.spec')),
  prepareCreate: generateSelector,
  validate: validating(checkJob),
  warnings: (job, old) => [
    ...workloadWarnings(job, old),
    ...(job.metadata.generation === old?.metadata.generation ? [] : indexWarnings(job.spec, 'spec')),
  ],
  generationOf: specOf,
  deletion: {
    propagation: 'Orphan',
    warning:
      'child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning',
  },
  columns: table<Job>(
    column('Status', statusText),
    column('Completions', ({ spec: { completions, parallelism = 0 }, status }) => {
      const wanted = completions ?? (parallelism > 1 ? `1 of ${parallelism}` : 1);
      return `${status.succeeded ?? 0}/${wanted}`;
    }),
    column('Duration', ({ status: { startTime, completionTime } }, now) =>
      startTime ? humanDuration((completionTime ? Date.parse(completionTime) : now) - Date.parse(startTime)) : '',
    ),
    ...templateColumns<Job>(({ spec }) => spec.template),
    wide('Selector', ({ spec }) => selectorText(spec.selector)),
  ),
  fields: selectable({ 'status.successful': ({ status }) => String(status.succeeded ?? 0) }),
  subresources: { status: jobStatus },
});

export function indexWarnings(
  { completionMode, completions = 0, parallelism = 0 }: Partial<JobSpec>,
  path: string,
): string[] {
  if (completionMode !== 'Indexed' || completions <= 10 ** 5 || parallelism <= 10 ** 4) return [];
  return [
    `${path}: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, Kubernetes might not be able to track completedIndexes when a big number of indexes fail`,
  ];
}

/** The part of the defaults that a CronJob's template gets too. */
export function defaultJobTemplate(spec: JobSpec): void {
  defaultTemplate(spec.template);
  for (const rule of spec.podFailurePolicy?.rules ?? []) {
    for (const pattern of rule.onPodConditions ?? []) pattern.status ||= 'True';
  }
}

/** Selecting by uid means that a Job never adopts the pods of an earlier Job of the same name. */
function generateSelector({ metadata, spec }: Job): void {
  if (spec.manualSelector) return;
  const { name = '' } = metadata;
  const byUid = { 'batch.kubernetes.io/controller-uid': metadata.uid };
  const labels = {
    ...byUid,
    'batch.kubernetes.io/job-name': name,
    'controller-uid': metadata.uid,
    'job-name': name,
    ...spec.template.metadata?.labels,
  };
  // A name that no label can hold is reported once, for the template.
  const inherits = metadata.labels ? inheritedLabels.has(metadata.labels) : labelValue(name).length === 0;
  if (inherits) metadata.labels = { ...labels };
  spec.template.metadata = { ...spec.template.metadata, labels };
  spec.selector = { ...spec.selector, matchLabels: { ...byUid, ...spec.selector?.matchLabels } };
}

function statusText(job: Job): string {
  const holds = (type: string) => isConditionTrue(job.status.conditions, type);
  const ending = ['Complete', 'Failed'].find(holds);
  if (ending) return ending;
  return isDeleting(job)
    ? 'Terminating'
    : (['Suspended', 'FailureTarget', 'SuccessCriteriaMet'].find(holds) ?? 'Running');
}
