// A controller's report must agree with itself, since other controllers and `kubectl rollout` act on it.
import type { KubeObject } from '@coracle/api';
import type { PartSubresource } from '../kind/kind.ts';
import { type Field, validating } from '../validation/field.ts';
import { nonNegative } from '../validation/formats.ts';

type Reporting = KubeObject & { status: { observedGeneration?: number; collisionCount?: number } };

/** Each count, and the counts that it cannot exceed, named as the message names them. */
type Ceilings = Record<string, string[]>;

export function checkCounts(status: Field<object>, ceilings: Ceilings = {}): void {
  const counts = new Map(Object.entries(status.value ?? {}).filter(([, value]) => typeof value === 'number'));
  for (const [name, ceilingsOfName] of Object.entries(ceilings)) {
    const count = status.child(name).holding<number>(counts.get(name) ?? 0);
    for (const ceiling of ceilingsOfName) {
      if ((count.value ?? 0) > (counts.get(ceiling.replace('status.', '')) ?? 0))
        count.invalid(`cannot be greater than ${ceiling}`);
    }
  }
  for (const [name, value] of counts) status.child(name).holding<number>(value).is(nonNegative);
}

function counting(ceilings: Ceilings): PartSubresource<Reporting> {
  return {
    type: 'part',
    validate: validating<Reporting, Reporting>((root, old) => {
      checkCounts(root.at('status'), ceilings);
      const collisions = root.at('status').at('collisionCount');
      if ((collisions.value ?? -Infinity) < (old.status.collisionCount ?? -Infinity))
        collisions.or(0).invalid('cannot be decremented');
    }),
  };
}

const withinReplicas = (...names: string[]): Ceilings =>
  Object.fromEntries(names.map((name) => [name, ['status.replicas']]));
const SHARED = { ...withinReplicas('readyReplicas'), availableReplicas: ['status.replicas', 'readyReplicas'] };

export const countingStatus = counting({});
export const replicaStatus = counting({ ...SHARED, ...withinReplicas('fullyLabeledReplicas') });
export const deploymentStatus = counting({ ...SHARED, ...withinReplicas('updatedReplicas') });
export const statefulSetStatus = counting({
  ...withinReplicas('readyReplicas', 'currentReplicas', 'updatedReplicas'),
  availableReplicas: ['status.replicas', 'status.readyReplicas'],
});
