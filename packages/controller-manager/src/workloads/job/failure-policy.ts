import { findCondition, type Job, type Pod, type PodFailurePolicyRule } from '@coracle/api';

export interface PolicyMatch {
  /** `Count`, `Ignore`, `FailIndex` or `FailJob`. */
  readonly action: string;
  readonly message?: string;
}

/** What the first matching rule of `podFailurePolicy` says about a failed pod. */
export function matchFailurePolicy(job: Job, pod: Pod): PolicyMatch {
  for (const [index, rule] of (job.spec.podFailurePolicy?.rules ?? []).entries()) {
    const evidence = matchExitCode(rule, pod) ?? matchCondition(rule, pod);
    if (evidence) return { action: rule.action, message: `${evidence} matching ${rule.action} rule at index ${index}` };
  }
  return { action: 'Count' };
}

function matchExitCode({ onExitCodes }: PodFailurePolicyRule, { metadata, status }: Pod): string | undefined {
  if (!onExitCodes) return undefined;
  for (const { name, state } of [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])]) {
    const code = state?.terminated?.exitCode;
    if (!code || (onExitCodes.containerName ?? name) !== name) continue;
    if ((onExitCodes.values ?? []).includes(code) === (onExitCodes.operator === 'In')) {
      return `Container ${name} for pod ${metadata.namespace}/${metadata.name} failed with exit code ${code}`;
    }
  }
  return undefined;
}

function matchCondition({ onPodConditions }: PodFailurePolicyRule, { metadata, status }: Pod): string | undefined {
  const found = onPodConditions?.find(
    (each) => findCondition(status.conditions, each.type)?.status === (each.status ?? 'True'),
  );
  return found && `Pod ${metadata.namespace}/${metadata.name} has condition ${found.type}`;
}
