import { configMapKind, secretKind } from '../../../packages/apiserver/src/kinds/core/configuration.ts';
import { eventKind } from '../../../packages/apiserver/src/kinds/core/event.ts';
import { leaseKind } from '../../../packages/apiserver/src/kinds/core/lease.ts';
import { namespaceKind } from '../../../packages/apiserver/src/kinds/core/namespace.ts';
import { nodeKind } from '../../../packages/apiserver/src/kinds/core/node.ts';
import type { Kind } from '../../../packages/apiserver/src/kinds/kind.ts';
import { podKind } from '../../../packages/apiserver/src/kinds/pod/index.ts';
import { claimKind } from '../../../packages/apiserver/src/kinds/storage/claim.ts';
import { storageClassKind } from '../../../packages/apiserver/src/kinds/storage/storage-class.ts';
import { volumeKind } from '../../../packages/apiserver/src/kinds/storage/volume.ts';
import { deploymentKind } from '../../../packages/apiserver/src/kinds/workloads/deployment.ts';
import { disruptionBudgetKind } from '../../../packages/apiserver/src/kinds/workloads/disruption-budget.ts';
import { jobKind } from '../../../packages/apiserver/src/kinds/workloads/job.ts';
import { replicaSetKind } from '../../../packages/apiserver/src/kinds/workloads/replica-set.ts';
import { statefulSetKind } from '../../../packages/apiserver/src/kinds/workloads/stateful-set.ts';
import { controllerRevisionKind } from '../../../packages/apiserver/src/kinds/workloads/templates.ts';

// Only subresources that no transcript calls use the rest of a server.
const NO_SERVER = {} as never;

const KINDS: readonly Kind[] = [
  claimKind,
  configMapKind,
  controllerRevisionKind,
  deploymentKind,
  disruptionBudgetKind,
  eventKind,
  jobKind,
  leaseKind,
  namespaceKind,
  nodeKind(NO_SERVER),
  podKind(NO_SERVER, {}),
  replicaSetKind,
  secretKind,
  statefulSetKind,
  storageClassKind,
  volumeKind,
];

export const kindOfPlural = (plural: string): Kind | undefined =>
  KINDS.find(({ resource }) => resource.plural === plural);

/** By its name in lower case, such as `replicaset`. */
export function kindNamed(name: string): Kind {
  const kind = KINDS.find(({ resource }) => resource.kind.toLowerCase() === name);
  if (!kind) throw new Error(`transcripts know no kind ${JSON.stringify(name)}; add it to harness/kinds.ts`);
  return kind;
}
