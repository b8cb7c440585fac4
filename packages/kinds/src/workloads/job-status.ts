// Any controller may run a Job, so the API server holds its status to the rules that those who wait for it count on.
import { equalJson, isConditionTrue, type Job, type JobStatus } from '@coracle/api';
import type { PartSubresource } from '../kind/kind.ts';
import { type Field, validating } from '../validation/field.ts';
import { firstSharedIndex, parseIndexes } from './job-indexes.ts';
import { checkCounts } from './status.ts';

export const jobStatus: PartSubresource<Job> = {
  type: 'part',
  validate: validating<Job, Job>((job, old) => {
    const status = job.at('status');
    checkCounts(status);
    const { ready, active = 0 } = status.value ?? {};
    if (ready !== undefined && ready > active) status.at('ready').invalid('cannot set more ready pods than active');
    const uids = new Set<string>();
    for (const key of ['succeeded', 'failed'] as const) {
      for (const uid of status.at('uncountedTerminatedPods').at(key).items()) {
        if (uid.value) uid.uniqueIn(uids);
        else uid.invalid('must not be empty');
      }
    }
    checkIndexes(status, old);
    checkConditions(status.at('conditions'), old);
    checkEnding(status, old);
    checkProgress(status, old);
  }),
};

function checkIndexes(status: Field<JobStatus>, { spec }: Job): void {
  const [completed, failed] = [status.at('completedIndexes'), status.at('failedIndexes')];
  if (spec.completionMode !== 'Indexed')
    completed.is(() => ['cannot set non-empty completedIndexes when non-indexed completion mode']);
  if (spec.backoffLimitPerIndex === undefined)
    failed.is(() => ['cannot set non-null failedIndexes when backoffLimitPerIndex is null']);
  if (spec.completions === undefined) return;
  const [done, lost] = [completed, failed].map(({ value = '' }) => parseIndexes(value, spec.completions ?? 0));
  if (typeof done === 'string') completed.invalid(`error parsing completedIndexes: ${done}`);
  if (typeof lost === 'string' && spec.backoffLimitPerIndex !== undefined)
    failed.invalid(`error parsing failedIndexes: ${lost}`);
  const shared = Array.isArray(done) && Array.isArray(lost) ? firstSharedIndex(done, lost) : undefined;
  if (shared !== undefined) failed.invalid(`failedIndexes and completedIndexes overlap at index: ${shared}`);
}

const EXCLUSIVE = [
  ['Complete', 'Failed'],
  ['Complete', 'FailureTarget'],
  ['SuccessCriteriaMet', 'Failed'],
  ['SuccessCriteriaMet', 'FailureTarget'],
] as const;

/** A Job ends once, in one way, and only after it has announced that ending. */
function checkConditions(field: Field<NonNullable<JobStatus['conditions']>>, old: Job): void {
  const holds = (type: string) => isConditionTrue(field.value, type);
  const held = (type: string) => isConditionTrue(old.status.conditions, type);
  // Without the list in it, a fault reads the same for as long as it lasts.
  const conditions = field.holding('');
  for (const type of ['Complete', 'Failed', 'FailureTarget', 'SuccessCriteriaMet']) {
    const adjective = type === 'SuccessCriteriaMet' ? '' : 'terminal ';
    if (held(type) && !holds(type)) conditions.invalid(`cannot disable the ${adjective}${type}=True condition`);
  }
  for (const [one, other] of EXCLUSIVE) {
    if (holds(one) && holds(other)) conditions.invalid(`cannot set ${one}=True and ${other}=true conditions`);
  }
  for (const [ending, herald] of Object.entries({ Complete: 'SuccessCriteriaMet', Failed: 'FailureTarget' })) {
    if (holds(ending) && !holds(herald))
      conditions.invalid(`cannot set ${ending}=True condition without the ${herald}=true condition`);
  }
}

/** It ends only after its pods have stopped and been counted. */
function checkEnding(status: Field<JobStatus>, { spec }: Job): void {
  const { conditions, startTime = '', uncountedTerminatedPods: uncounted } = status.value ?? {};
  const isComplete = isConditionTrue(conditions, 'Complete');
  const completionTime = status.at('completionTime');
  if (isComplete) completionTime.required('completionTime is required for Complete jobs');
  else completionTime.is(() => ['cannot set completionTime when there is no Complete=True condition']);
  completionTime.is((time) => (time < startTime ? ['must be equal to or after `startTime`'] : []));
  if (!isComplete && !isConditionTrue(conditions, 'Failed')) return;
  if (!spec.suspend) status.at('startTime').required('startTime is required for finished job');
  for (const key of ['active', 'terminating'] as const)
    status.at(key).is((count) => (count > 0 ? [`${key}>0 is invalid for finished job`] : []));
  if (uncounted?.succeeded ?? uncounted?.failed)
    status.at('uncountedTerminatedPods').invalid('must be empty for finished job');
}

function checkProgress(status: Field<JobStatus>, { spec, status: old }: Job): void {
  // Such a Job may be scaled down, and then loses the indexes beyond its new size.
  const hasShrunk = typeof parseIndexes(old.completedIndexes ?? '', spec.completions ?? 0) === 'string';
  const isElastic = spec.completionMode === 'Indexed' && (hasShrunk || spec.completions === spec.parallelism);
  for (const key of isElastic ? (['failed'] as const) : (['failed', 'succeeded'] as const)) {
    if ((status.value?.[key] ?? 0) < (old[key] ?? 0))
      status.at(key).or(0).invalid(`cannot decrease the ${key} counter`);
  }
  if (old.completionTime && status.value?.completionTime) status.at('completionTime').unchanged(old.completionTime);
  const isResuming =
    isConditionTrue(old.conditions, 'Suspended') && !isConditionTrue(status.value?.conditions, 'Suspended');
  if (old.startTime && !spec.suspend && !isResuming && !equalJson(status.value?.startTime, old.startTime)) {
    status.at('startTime').missing('startTime cannot be removed for unsuspended job');
  }
}
