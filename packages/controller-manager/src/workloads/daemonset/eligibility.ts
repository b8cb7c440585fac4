import {
  type DaemonSet,
  type Draft,
  matchesNodeAffinity,
  type Node,
  type Pod,
  type Toleration,
  untoleratedTaints,
} from '@coracle/api';
import { podFromTemplate } from '../pods/pods.ts';
import { REVISION_HASH } from '../pods/revisions.ts';
import { withLabels } from '../pods/template.ts';

/** A daemon belongs on its node even when the node is cordoned, strained or out of reach. */
function daemonTolerations(set: DaemonSet): Toleration[] {
  const { tolerations = [], hostNetwork } = set.spec.template.spec;
  const tolerate = (effect: string) => (name: string) => ({
    key: `node.kubernetes.io/${name}`,
    operator: 'Exists',
    effect,
  });
  const strains = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'];
  const added = [
    ...['not-ready', 'unreachable'].map(tolerate('NoExecute')),
    ...(hostNetwork ? [...strains, 'network-unavailable'] : strains).map(tolerate('NoSchedule')),
  ];
  const others = tolerations.filter(
    (own) => !added.some(({ key, effect }) => own.key === key && own.effect === effect),
  );
  return [...others, ...added];
}

/** A `NoSchedule` taint keeps a new pod off the node, but lets one that is there stay. */
export type Eligibility = 'run' | 'stay' | 'leave';

export function eligibility(set: DaemonSet, node: Node): Eligibility {
  const { spec } = set.spec.template;
  if ((spec.nodeName && spec.nodeName !== node.metadata.name) || !matchesNodeAffinity(spec, node)) return 'leave';
  const taints = node.spec.taints ? untoleratedTaints(node.spec.taints, daemonTolerations(set)) : [];
  if (taints.length === 0) return 'run';
  return taints.some((taint) => taint.effect === 'NoExecute') ? 'leave' : 'stay';
}

/** The pod is pinned by affinity and not bound, so that the scheduler still checks for room. */
export function daemonPod(set: DaemonSet, nodeName: string, hash: string): Draft<Pod> {
  const generation = set.metadata.annotations?.['deprecated.daemonset.template.generation'];
  const labels = { [REVISION_HASH]: hash, 'pod-template-generation': generation };
  const { metadata, spec } = podFromTemplate(set, withLabels(set.spec.template, labels));
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }];
  const nodeAffinity = {
    ...spec.affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return {
    metadata,
    spec: { ...spec, tolerations: daemonTolerations(set), affinity: { ...spec.affinity, nodeAffinity } },
  };
}

/** The node that a daemon pod is on, or is meant for. */
export function targetNode({ spec }: Pod): string | undefined {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return spec.nodeName || terms?.[0]?.matchFields?.[0]?.values?.[0];
}
