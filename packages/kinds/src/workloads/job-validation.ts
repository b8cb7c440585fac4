import { equalJson, type Job, type JobSpec, matchesSelector, type PodTemplateSpec } from '@coracle/api';
import { checkTemplate } from '../pod/spec.ts';
import type { Field } from '../validation/field.ts';
import { faultsOf } from '../validation/field.ts';
import { atMost, dnsLabel, domainPrefixedPath, nonNegative } from '../validation/formats.ts';
import { checkLabelSelector } from '../validation/selectors.ts';
import { checkFailurePolicy, checkSuccessPolicy } from './job-policies.ts';
import { checkSelection } from './selected-template.ts';

const COUNTS = [
  'parallelism',
  'completions',
  'activeDeadlineSeconds',
  'backoffLimit',
  'ttlSecondsAfterFinished',
  'backoffLimitPerIndex',
  'maxFailedIndexes',
] as const;

const FIXED_FIELDS = [
  'completionMode',
  'podFailurePolicy',
  'backoffLimitPerIndex',
  'managedBy',
  'successPolicy',
] as const;
const MANY_COMPLETIONS = 100_000;
const MAX_INDEXED_PARALLELISM = 100_000;

export function checkJob(job: Field<Job>, old: Job | undefined): void {
  const spec = job.at('spec');
  checkJobSpec(spec, old?.spec);
  spec.at('selector').required();
  checkSelection(spec, old?.spec);
  checkTemplate(spec.at('template'));
  checkGeneratedLabels(job);
  if (old) checkUpdate(spec, old);
  else checkIdentity(job);
}

function checkGeneratedLabels(job: Field<Job>): void {
  const { metadata: { name = '', uid = '' } = {}, spec } = job.value ?? {};
  if (spec?.manualSelector || !spec?.selector) return;
  const expected = {
    'controller-uid': uid,
    'job-name': name,
    'batch.kubernetes.io/controller-uid': uid,
    'batch.kubernetes.io/job-name': name,
  };
  const labels = job.at('spec').at('template').at('metadata').at('labels');
  for (const [key, value] of Object.entries(expected)) {
    const label = labels.child(`[${key}]`).holding(labels.value?.[key]);
    if (label.value === undefined) label.missing(`must be '${value}'`);
    else label.is((text) => (text === value ? [] : [`must be '${value}'`]));
  }
  if (faultsOf(spec.selector, checkLabelSelector).length === 0 && !matchesSelector(spec.selector, expected)) {
    job.at('spec').at('selector').invalid('`selector` not auto-generated');
  }
}

function checkIdentity(job: Field<Job>): void {
  const { name = '' } = job.value?.metadata ?? {};
  const { completionMode, completions = 0 } = job.value?.spec ?? {};
  const lastHostname = `${name}-${completions - 1}`;
  if (completionMode === 'Indexed' && completions > 0 && dnsLabel(lastHostname).length > 0) {
    job.at('metadata').at('name').invalid(`will not able to create pod with invalid DNS label: ${lastHostname}`);
  }
}

/** All but the selector and the template, so that it serves for a CronJob too. */
export function checkJobSpec(spec: Field<JobSpec>, old: JobSpec | undefined): void {
  for (const key of COUNTS) spec.at(key).is(nonNegative);
  if (spec.value?.managedBy !== undefined) spec.at('managedBy').required().is(domainPrefixedPath);
  const mode = spec.at('completionMode').oneOf(['NonIndexed', 'Indexed']).value ?? 'NonIndexed';
  if (mode === 'Indexed') checkIndexed(spec, old);
  else if (mode === 'NonIndexed') {
    for (const key of spec.keysSet(['backoffLimitPerIndex', 'maxFailedIndexes']))
      spec.at(key).invalid('requires indexed completion mode');
  }
  if (mode !== 'Indexed') spec.at('successPolicy').is(() => ['requires indexed completion mode']);
  if (spec.at('maxFailedIndexes').isSet) spec.at('backoffLimitPerIndex').required('when maxFailedIndexes is specified');

  checkFailurePolicy(spec);
  const hasFailurePolicy = spec.at('podFailurePolicy').isSet;
  spec.at('podReplacementPolicy').oneOf(hasFailurePolicy ? ['Failed'] : ['Failed', 'TerminatingOrFailed']);
  const restartPolicy = spec.at('template').at('spec').at('restartPolicy');
  if (restartPolicy.value === 'Always') restartPolicy.missing('valid values: "OnFailure", "Never"');
  else if (
    restartPolicy.passes(() => restartPolicy.oneOf(['OnFailure', 'Never'])) &&
    hasFailurePolicy &&
    restartPolicy.value !== 'Never'
  ) {
    restartPolicy.invalid('only "Never" is supported when podFailurePolicy is specified');
  }
}

function checkIndexed(spec: Field<JobSpec>, old: JobSpec | undefined): void {
  const completions = spec.at('completions').required('when completion mode is Indexed').value ?? 0;
  const { parallelism = 0, maxFailedIndexes = 0 } = spec.value ?? {};
  if (parallelism > MAX_INDEXED_PARALLELISM) {
    spec
      .at('parallelism')
      .invalid(`must be less than or equal to ${MAX_INDEXED_PARALLELISM} when completion mode is Indexed`);
  }
  const mostFailed = spec.at('maxFailedIndexes').is(atMost(MAX_INDEXED_PARALLELISM));
  if (mostFailed.isSet && spec.at('completions').isSet && maxFailedIndexes > completions)
    mostFailed.invalid('must be less than or equal to completions');
  if (completions > MANY_COMPLETIONS && spec.at('backoffLimitPerIndex').isSet) {
    // Each failed index is listed in the status, which must stay small enough to store.
    mostFailed.required(`must be specified when completions is above ${MANY_COMPLETIONS}`);
    const when = `when completions are above ${MANY_COMPLETIONS} and used with backoff limit per index`;
    for (const field of [spec.at('parallelism'), mostFailed])
      field.is((count) => atMost(10_000)(count).map((fault) => `${fault} ${when}`));
  }
  // A Job's policy cannot be mended, so checking it again could only keep a stored Job from being deleted.
  if (old?.completions === completions && equalJson(spec.value?.successPolicy, old.successPolicy)) return;
  spec.at('successPolicy').ifSet((policy) => checkSuccessPolicy(policy, completions));
}

function checkUpdate(spec: Field<JobSpec>, old: Job): void {
  const { value } = spec;
  if (!value) return;
  if (value.completionMode !== 'Indexed') spec.at('completions').unchanged(old.spec.completions);
  else if (value.completions !== undefined && value.completions !== value.parallelism) {
    spec.at('completions').unchanged(old.spec.completions, 'can only be modified in tandem with spec.parallelism');
  }
  // A queue may still decide where a Job's pods will go, as long as it has never run.
  const isQueued = old.spec.suspend && !old.status.startTime;
  const fixedPart = isQueued ? withoutPlacement : (template: PodTemplateSpec) => template;
  spec.at('template').holding(fixedPart(value.template)).unchanged(fixedPart(old.spec.template));
  for (const key of FIXED_FIELDS) spec.at(key).unchanged(old.spec[key]);
}

function withoutPlacement({ spec }: PodTemplateSpec): object {
  const affinity = { ...spec.affinity, nodeAffinity: {} };
  return { spec: { ...spec, affinity, nodeSelector: {}, tolerations: [], schedulingGates: [] } };
}
