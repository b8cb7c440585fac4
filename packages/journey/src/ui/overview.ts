import {
  ApiError,
  CronJobs,
  controllerOf,
  DaemonSets,
  Deployments,
  isPodTerminal,
  Jobs,
  type KubeObject,
  type Node,
  Nodes,
  type Pod,
  Pods,
  ReplicaSets,
  ReplicationControllers,
  type Resource,
  Services,
  StatefulSets,
} from '@coracle/api';
import { diagnose } from '../diagnose/diagnose.ts';
import type { Diagnosis } from '../diagnosis.ts';
import { gatherFacts, groupBy } from '../observe/facts.ts';
import type { Source } from '../observe/source.ts';
import { is } from '../subject.ts';

export interface Overview {
  workloads: Diagnosis[];
  workloadCount: number;
  /** `node` is absent if nodes may not be read. */
  nodes: { name: string; node?: Node; pods: Pod[] }[];
  nodeCount: number;
}

const shownKinds: Resource[] = [
  Deployments,
  StatefulSets,
  DaemonSets,
  CronJobs,
  Jobs,
  ReplicaSets,
  ReplicationControllers,
  Pods,
  Services,
];
const MAX_WORKLOADS = 200;
const MAX_NODES = 60;

/** The empty namespace stands for all. */
export async function overview(source: Source, namespace: string): Promise<Overview> {
  const list = <T extends KubeObject>(resource: Resource<T>, where = namespace) =>
    source
      .list(resource, where)
      .catch((error) => (error instanceof ApiError && error.code === 403 ? [] : Promise.reject(error)));
  const [nodes, pods, ...lists] = await Promise.all([
    list(Nodes, ''),
    list(Pods),
    ...shownKinds.map((kind) => list(kind)),
  ]);

  const sortKey = ({ metadata, kind }: KubeObject) => `${metadata.namespace} ${metadata.name} ${kind}`;
  const tops = lists
    .flat()
    .filter(isTopmost)
    .sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
  const workloads: Diagnosis[] = [];
  for (const [where = '', objects] of groupBy(tops.slice(0, MAX_WORKLOADS), (object) => object.metadata.namespace)) {
    const facts = await gatherFacts(source, where);
    workloads.push(...objects.map((object) => diagnose(object, facts)));
  }

  const byNode = groupBy(
    pods.filter((pod) => !isPodTerminal(pod)),
    (pod) => pod.spec.nodeName ?? '',
  );
  const byName = new Map(nodes.map((node) => [node.metadata.name, node]));
  const names = [...new Set([...byName.keys(), ...byNode.keys()])].filter(Boolean);
  names.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  return {
    workloads,
    workloadCount: tops.length,
    nodes: names.slice(0, MAX_NODES).map((name) => ({ name, node: byName.get(name), pods: byNode.get(name) ?? [] })),
    nodeCount: names.length,
  };
}

/** It is not a part of something else that is shown. A Service that chooses no pods has no journey. */
function isTopmost(object: KubeObject): boolean {
  if (is(Services, object)) return object.spec.selector !== undefined;
  const owner = controllerOf(object)?.kind;
  return !shownKinds.some(({ kind }) => kind === owner);
}
