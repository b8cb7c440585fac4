import { equalJson, type Job, type JobSpec, type PodTemplateSpec } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { dnsLabel, nonNegative } from '../validation/formats.ts';
import { checkFailurePolicy, checkSuccessPolicy } from './job-policies.ts';
import { checkSelectedTemplate } from './selected-template.ts';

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
const MAX_INDEXED_PARALLELISM = 100_000;

export function checkJob(job: Field<Job>, old: Job | undefined): void {
  const spec = job.at('spec');
  checkJobSpec(spec, old?.spec);
  checkSelectedTemplate(spec, old?.spec);
  if (old) checkUpdate(spec, old);
  else checkIdentity(job);
}

function checkIdentity(job: Field<Job>): void {
  const { name, uid } = job.value?.metadata ?? {};
  const { manualSelector, selector, completionMode, completions } = job.value?.spec ?? {};
  if (!manualSelector && selector?.matchLabels?.['batch.kubernetes.io/controller-uid'] !== uid) {
    job.at('spec').at('selector').invalid('`selector` not auto-generated');
  }
  const lastHostname = `${name}-${(completions ?? 0) - 1}`;
  if (completionMode === 'Indexed' && completions && dnsLabel(lastHostname).length > 0) {
    job.at('metadata').at('name').invalid(`will not able to create pod with invalid DNS label: ${lastHostname}`);
  }
}

/** All but the selector and the template, so that it serves for a CronJob too. */
export function checkJobSpec(spec: Field<JobSpec>, old: JobSpec | undefined): void {
  for (const key of COUNTS) spec.at(key).is(nonNegative);
  if (spec.at('completionMode').oneOf(['NonIndexed', 'Indexed']).value === 'Indexed') checkIndexed(spec, old);
  else {
    for (const key of spec.keysSet(['backoffLimitPerIndex', 'maxFailedIndexes', 'successPolicy'])) {
      spec.at(key).invalid('requires indexed completion mode');
    }
  }
  if (spec.at('maxFailedIndexes').isSet) spec.at('backoffLimitPerIndex').required('when maxFailedIndexes is specified');

  checkFailurePolicy(spec);
  const hasFailurePolicy = spec.at('podFailurePolicy').isSet;
  spec.at('podReplacementPolicy').oneOf(hasFailurePolicy ? ['Failed'] : ['Failed', 'TerminatingOrFailed']);
  const restartPolicy = spec.at('template').at('spec').at('restartPolicy');
  if (restartPolicy.value === 'Always') restartPolicy.missing('valid values: "OnFailure", "Never"');
  else if (hasFailurePolicy && restartPolicy.value !== 'Never') {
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
  if (maxFailedIndexes > completions) spec.at('maxFailedIndexes').invalid('must be less than or equal to completions');
  // A Job's policy cannot be mended, so checking it again could only keep a stored Job from being deleted.
  if (old?.completions === completions && equalJson(spec.value?.successPolicy, old.successPolicy)) return;
  spec.at('successPolicy').ifSet((policy) => checkSuccessPolicy(policy, completions));
}

function checkUpdate(spec: Field<JobSpec>, old: Job): void {
  const { value } = spec;
  if (!value) return;
  if (value.completionMode !== 'Indexed') spec.at('completions').unchanged(old.spec.completions);
  else if (value.completions !== value.parallelism) {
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
