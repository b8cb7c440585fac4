import { equalJson, isConditionTrue, isDeleting, type Job, type JobSpec, Jobs } from '@coracle/api';
import { column, humanDuration, selectorText, table, templateColumns, wide } from '../kind/columns.ts';
import { builtIn, selectable, specOf } from '../kind/served.ts';
import { defaultTemplate } from '../pod/defaults.ts';
import { validating } from '../validation/field.ts';
import { checkJob } from './job-validation.ts';
import { templateWarnings } from './selected-template.ts';
import { jobStatus } from './status.ts';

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
    if (spec.template.metadata?.labels) metadata.labels ??= { ...spec.template.metadata.labels };
  },
  prepareCreate: generateSelector,
  validate: validating(checkJob),
  warnings: templateWarnings,
  generationOf: specOf,
  deletion: { propagation: 'Orphan' },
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
  const byUid = { 'batch.kubernetes.io/controller-uid': metadata.uid };
  const labels = {
    ...byUid,
    'batch.kubernetes.io/job-name': metadata.name,
    'controller-uid': metadata.uid,
    'job-name': metadata.name,
    ...spec.template.metadata?.labels,
  };
  const inheritsLabels = equalJson(metadata.labels, spec.template.metadata?.labels);
  if (inheritsLabels) metadata.labels = { ...labels };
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
