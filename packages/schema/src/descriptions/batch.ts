import type { Descriptions } from './format.ts';
import { conditionOf, conditions, specAndStatus } from './recurring.ts';

export const batch: Descriptions = {
  Job: { _: 'Runs pods until enough of them have succeeded, and retries those that fail.', ...specAndStatus },
  JobSpec: {
    _: 'Which pod to run, how often it must succeed, and when to give up.',
    parallelism: 'How many pods may run at once. Default 1.',
    completions:
      'How many pods must succeed. Default 1; but with only `parallelism` set, the Job is done once one has succeeded and all have ended.',
    activeDeadlineSeconds: 'How long the Job may run, from `status.startTime`. Then its pods are stopped and it fails.',
    selector: 'The labels by which it knows its pods. The server fills it in, unless `manualSelector` is true.',
    manualSelector: "Set it to write `selector` yourself. You must then see to it that no other Job's pods match.",
    template: 'What each pod is made from. Its `restartPolicy` must be Never or OnFailure.',
    backoffLimit:
      'How many retries there are before the Job fails. Default 6, or no limit with `backoffLimitPerIndex`.',
    ttlSecondsAfterFinished: 'Delete the Job and its pods this long after it has ended. By default it stays.',
    completionMode:
      'NonIndexed (the default) counts any success. Indexed numbers the pods from 0, in JOB_COMPLETION_INDEX, and each number must succeed.',
    suspend: 'While true, the Job starts no pods and deletes those that run. Resuming starts its deadline afresh.',
    podFailurePolicy: 'Treats failures differently by exit code or condition. It needs `restartPolicy: Never`.',
    backoffLimitPerIndex: 'How many retries each index of an Indexed Job gets. The other indexes go on when one fails.',
    maxFailedIndexes: 'Give up once more indexes than this have failed. It needs `backoffLimitPerIndex`.',
    podReplacementPolicy:
      'TerminatingOrFailed (the default) replaces a pod once its deletion begins. Failed waits for its end, and goes with `podFailurePolicy`.',
    managedBy:
      'Which controller runs the Job. The built-in one keeps away unless this is unset or kubernetes.io/job-controller.',
    successPolicy: 'Lets an Indexed Job succeed before all of its indexes have. The remaining pods are then stopped.',
  },
  PodFailurePolicy: {
    _: 'Tells failures that are worth a retry from those that are not.',
    rules: 'The first rule to match a failed pod decides. If none does, the failure counts as usual.',
  },
  PodFailurePolicyRule: {
    _: 'What to do about one sort of failure. Give either `onExitCodes` or `onPodConditions`.',
    action:
      'FailJob ends the Job, FailIndex gives up on that index, Ignore retries for free, and Count uses up a retry.',
    onExitCodes: "Matches by how the pod's containers exited.",
    onPodConditions: 'Matches if the pod has any of these conditions.',
  },
  PodFailurePolicyOnExitCodesRequirement: {
    _: 'A test of exit codes. Containers that exited with 0 are left out of it.',
    containerName: 'Look only at this container. By default, at all of them.',
    operator: 'In matches a code that is among `values`, and NotIn one that is not.',
    values: 'Exit codes in rising order, each only once. In does not take 0.',
  },
  PodFailurePolicyOnPodConditionsPattern: {
    _: 'A condition to look for on a failed pod.',
    type: 'Which condition, such as DisruptionTarget.',
    status: 'The status that it must have. Default True.',
  },
  SuccessPolicy: {
    _: 'When an Indexed Job has done enough.',
    rules: 'Meeting any one of these makes the Job succeed.',
  },
  SuccessPolicyRule: {
    _: 'Which indexes must succeed, or how many.',
    succeededIndexes: 'The indexes that matter, such as "0,3-5". All of them must succeed, unless a count is given.',
    succeededCount: 'How many must succeed: among `succeededIndexes` if that is set, and otherwise among all.',
  },
  JobStatus: {
    _: "How many of a Job's pods run, have succeeded and have failed.",
    conditions,
    startTime: 'When the Job began to run, or was last resumed.',
    completionTime: 'When the Job succeeded. A Job that failed has none.',
    active: 'How many pods are pending or running, and not being deleted.',
    ready: 'How many of the active pods are ready.',
    terminating: 'How many pods are being deleted and have not ended yet.',
    succeeded: 'How many pods have succeeded so far.',
    failed: 'How many pods have failed so far.',
    completedIndexes: 'Which indexes have succeeded, such as "0,3-5".',
    failedIndexes: 'Which indexes have used up `backoffLimitPerIndex`, such as "1,6-7".',
    uncountedTerminatedPods: "The controller's notes, by which it counts each pod exactly once even if it restarts.",
  },
  UncountedTerminatedPods: {
    _: "Pods that have ended, and are not yet in the Job's counts.",
    succeeded: 'The uids of those that succeeded.',
    failed: 'The uids of those that failed.',
  },
  JobCondition: {
    ...conditionOf(
      'a Job',
      'Complete, Failed or Suspended. SuccessCriteriaMet and FailureTarget give the outcome while pods are still stopping.',
    ),
    lastProbeTime: 'When the controller last looked into it.',
  },

  CronJob: { _: 'Creates a Job again and again, on a schedule.', ...specAndStatus },
  CronJobSpec: {
    _: 'Which Job to create, and when.',
    schedule: 'Minute, hour, day of month, month and day of week, as for cron: "30 2 * * *" is 02:30 every day.',
    timeZone: "The zone in which to read the schedule, such as Europe/Paris. By default, the controller manager's.",
    startingDeadlineSeconds:
      'How late a run may start. If it would be later, it is skipped. By default there is no limit.',
    concurrencyPolicy:
      'If the last Job still runs: Allow (the default) starts another, Forbid does not, and Replace deletes it first.',
    suspend: 'While true, no Jobs are created. Those that have started go on.',
    jobTemplate: 'What each Job is made from.',
    successfulJobsHistoryLimit: 'How many Jobs that succeeded are kept. Default 3.',
    failedJobsHistoryLimit: 'How many Jobs that failed are kept. Default 1.',
  },
  JobTemplateSpec: {
    _: 'A pattern for Jobs.',
    metadata: 'The labels and annotations that each Job gets.',
    spec: 'The `spec` that each Job gets.',
  },
  CronJobStatus: {
    _: 'What runs now, and when the last run was.',
    active: 'Its Jobs that have not ended.',
    lastScheduleTime: 'The time for which the latest Job was scheduled.',
    lastSuccessfulTime: 'When one of its Jobs last succeeded.',
  },
};
