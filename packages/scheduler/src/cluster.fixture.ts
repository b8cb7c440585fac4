import type {
  Draft,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  PodSpec,
  StorageClass,
} from '@coracle/api';
import { Cluster } from './cluster/cluster.ts';
import { toPodInfo } from './cluster/pod-info.ts';
import { decide, type Nomination } from './decide/decide.ts';
import { describeWait } from './decide/explain.ts';

export const hostname = 'kubernetes.io/hostname';
export const zone = 'topology.kubernetes.io/zone';

interface NodeOptions extends Draft<Node['spec']> {
  labels?: Record<string, string>;
  allocatable?: Record<string, string>;
  images?: Node['status']['images'];
}

export function node(name: string, { labels, allocatable, images, ...spec }: NodeOptions = {}): Node {
  return {
    metadata: { name, labels: { [hostname]: name, ...labels } },
    spec,
    status: { allocatable: { cpu: '4', memory: '8Gi', pods: '110', ...allocatable }, images },
  } as Node;
}

export interface PodOptions extends Draft<PodSpec> {
  namespace?: string;
  labels?: Record<string, string>;
  owner?: string;
  requests?: Record<string, string>;
  hostPort?: number;
}

export function pod(name: string, options: PodOptions = {}): Pod {
  const { namespace = 'default', labels, owner, requests, hostPort, ...spec } = options;
  const ownerReferences = owner ? [{ uid: owner, controller: true }] : undefined;
  const ports = [{ containerPort: 80, hostPort, protocol: 'TCP' }];
  return {
    metadata: { name, namespace, uid: name, labels, ownerReferences, creationTimestamp: '2025-01-01T00:00:00Z' },
    spec: { containers: [{ name: 'main', image: 'nginx:1.27', resources: { requests }, ports }], ...spec },
    status: {},
  } as Pod;
}

export interface Objects {
  nodes: Node[];
  pods?: Pod[];
  namespaces?: Record<string, Record<string, string>>;
  claims?: Draft<PersistentVolumeClaim>[];
  volumes?: Draft<PersistentVolume>[];
  classes?: Draft<StorageClass>[];
  budgets?: Draft<PodDisruptionBudget>[];
}

/** A cluster in which to ask for decisions. */
export function world({ nodes, pods = [], namespaces, claims, volumes, classes, budgets }: Objects) {
  const named = <T>(objects: { metadata?: { name?: string } }[] | undefined, name: string) =>
    objects?.find((object) => object.metadata?.name === name) as T | undefined;
  const cluster = new Cluster({
    namespaceLabels: (name) => namespaces?.[name],
    claim: (_namespace, name) => named(claims, name),
    volume: (name) => named(volumes, name),
    volumes: () => (volumes ?? []) as PersistentVolume[],
    storageClass: (name) => named(classes, name),
    budgets: () => (budgets ?? []) as PodDisruptionBudget[],
  });
  for (const each of nodes) cluster.setNode(each);
  for (const each of pods) cluster.place(toPodInfo(each), each.spec.nodeName ?? '');
  const nominations = new Map<string, Nomination>();
  let offset = 0;

  const ask = (pod: Pod, timeLimitMs = Number.POSITIVE_INFINITY) =>
    decide({ pod, podInfo: toPodInfo(pod) }, cluster, { nominations, offset: offset++, timeLimitMs });

  /** Places the pod and gives its node, or gives the message that it would wait with. */
  function schedule(pod: Pod): string {
    const decision = ask(pod);
    if (decision.action === 'wait') return describeWait(decision, cluster.nodeInfos.length);
    cluster.place(toPodInfo(pod), decision.nodeName);
    return decision.nodeName;
  }

  return { cluster, nominations, ask, schedule };
}
