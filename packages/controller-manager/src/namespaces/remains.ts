import { type KubeObject, type NamespaceCondition, type NamespaceStatus, setCondition } from '@coracle/api';

/** What a terminating namespace still holds, by resource, such as `deployments.apps`. */
export type RemainingContent = ReadonlyMap<string, readonly KubeObject[]>;

export interface DeletionProgress {
  readonly remains: RemainingContent;
  readonly failures: readonly string[];
  /** Group versions that did not answer, and may hold anything. */
  readonly silent: readonly string[];
}

/** Says what the deletion waits for, in the words that Kubernetes uses. */
export function terminationStatus(
  status: NamespaceStatus,
  { remains, failures, silent }: DeletionProgress,
  now: number,
): NamespaceStatus {
  const finalizers = new Map<string, number>();
  for (const finalizer of [...remains.values()].flat().flatMap(({ metadata }) => metadata.finalizers ?? [])) {
    finalizers.set(finalizer, (finalizers.get(finalizer) ?? 0) + 1);
  }
  const content = [...remains].map(([resource, objects]) => `${resource} has ${objects.length} resource instances`);
  const holders = [...finalizers].map(([finalizer, count]) => `${finalizer} in ${count} resource instances`);

  const conditions = [
    conditionFor(
      'NamespaceDeletionDiscoveryFailure',
      silent,
      ['DiscoveryFailed', 'Discovery failed for some groups'],
      ['ResourcesDiscovered', 'All resources successfully discovered'],
    ),
    {
      type: 'NamespaceDeletionGroupVersionParsingFailure',
      status: 'False',
      reason: 'ParsedGroupVersions',
      message: 'All legacy kube types successfully parsed',
    },
    conditionFor(
      'NamespaceDeletionContentFailure',
      failures,
      ['ContentDeletionFailed', 'Failed to delete all resource types'],
      ['ContentDeleted', 'All content successfully deleted, may be waiting on finalization'],
    ),
    conditionFor(
      'NamespaceContentRemaining',
      content,
      ['SomeResourcesRemain', 'Some resources are remaining'],
      ['ContentRemoved', 'All content successfully removed'],
    ),
    conditionFor(
      'NamespaceFinalizersRemaining',
      holders,
      ['SomeFinalizersRemain', 'Some content in the namespace has finalizers remaining'],
      ['ContentHasNoFinalizers', 'All content-preserving finalizers finished'],
    ),
  ];
  return {
    phase: 'Terminating',
    conditions: conditions.reduce((all, next) => setCondition(all, next, now), status.conditions ?? []),
  };
}

type Wording = [reason: string, message: string];

function conditionFor(type: string, findings: readonly string[], found: Wording, clear: Wording): NamespaceCondition {
  if (findings.length === 0) return { type, status: 'False', reason: clear[0], message: clear[1] };
  return { type, status: 'True', reason: found[0], message: `${found[1]}: ${findings.toSorted().join(', ')}` };
}
