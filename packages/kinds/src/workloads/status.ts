// A controller's report must agree with itself, since other controllers and `kubectl rollout` act on it.
import { isConditionTrue, type Job, type JobStatus, type KubeObject } from '@coracle/api';
import type { PartSubresource } from '../kind/kind.ts';
import { type Field, validating } from '../validation/field.ts';
import { nonNegative } from '../validation/formats.ts';

type Reporting = KubeObject & { status: object };

/** Each count, and the counts that it cannot exceed. */
type Ceilings = Record<string, string[]>;

function checkCounts(status: Field<object>, ceilings: Ceilings): void {
  const counts = new Map(Object.entries(status.value ?? {}).filter(([, value]) => typeof value === 'number'));
  for (const [name, value] of counts) {
    const count = status.child(name).holding<number>(value).is(nonNegative);
    for (const ceiling of ceilings[name] ?? []) {
      if (value > (counts.get(ceiling) ?? 0)) count.invalid(`cannot be greater than status.${ceiling}`);
    }
  }
}

function counting(ceilings: Ceilings): PartSubresource<Reporting> {
  return { type: 'part', validate: validating((root) => checkCounts(root.at('status'), ceilings)) };
}

export const countingStatus = counting({});

export const replicaStatus = counting({
  currentReplicas: ['replicas'],
  updatedReplicas: ['replicas'],
  fullyLabeledReplicas: ['replicas'],
  readyReplicas: ['replicas'],
  availableReplicas: ['replicas', 'readyReplicas'],
});

export const jobStatus: PartSubresource<Job> = {
  type: 'part',
  validate: validating<Job, Job>((job, old) => {
    const status = job.at('status');
    checkCounts(status, { ready: ['active'] });
    if (old.spec.completionMode !== 'Indexed') {
      status
        .at('completedIndexes')
        .is(() => ['cannot set non-empty completedIndexes when non-indexed completion mode']);
    }
    checkEnding(status, old);
  }),
};

/** A Job ends once, in one way, and only after it has announced that ending and its pods have stopped. */
function checkEnding(status: Field<JobStatus>, old: Job): void {
  const conditions = status.at('conditions');
  const holds = (type: string) => isConditionTrue(conditions.value, type);
  for (const type of ['Complete', 'Failed', 'FailureTarget', 'SuccessCriteriaMet']) {
    if (isConditionTrue(old.status.conditions, type) && !holds(type)) {
      conditions.invalid(`cannot disable the terminal ${type}=True condition`);
    }
  }
  if (holds('Complete') && holds('Failed')) conditions.invalid('cannot set Complete=True and Failed=true conditions');
  for (const [ending, herald] of Object.entries({ Complete: 'SuccessCriteriaMet', Failed: 'FailureTarget' })) {
    if (holds(ending) && !holds(herald)) {
      conditions.invalid(`cannot set ${ending}=True condition without the ${herald}=true condition`);
    }
  }
  const completionTime = status.at('completionTime');
  if (holds('Complete')) completionTime.required('completionTime is required for Complete jobs');
  else completionTime.is(() => ['cannot set completionTime when there is no Complete=True condition']);
  if (!holds('Complete') && !holds('Failed')) return;
  if (!old.spec.suspend) status.at('startTime').required('startTime is required for finished job');
  if (status.value?.active) status.at('active').invalid('active>0 is invalid for finished job');
}
