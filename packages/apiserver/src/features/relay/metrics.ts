// `metrics.k8s.io`, for `kubectl top` and the autoscaler. Nothing is collected until somebody asks.
import {
  isConditionTrue,
  type KubeObject,
  messageOf,
  type Node,
  Nodes,
  type NodeUsage,
  Pods,
  type PodUsage,
  Quantity,
  timestamp,
} from '@coracle/api';
import { column, nameColumn } from '@coracle/kinds';
import type { ApiRequest } from '../../core/request/request.ts';
import { defineVirtualKind, type ServedKind } from '../../core/request/served-kind.ts';
import type { Store } from '../../core/storage/format/store.ts';
import { type Agents, accepted, agentAddress } from './agents.ts';
import { readText, send } from './exchange.ts';

const API_VERSION = 'metrics.k8s.io/v1beta1';
const MAX_REPORT_LENGTH = 4 * 1024 * 1024;
const ANSWER_MS = 4000;

interface Amounts {
  cpu: string;
  memory: string;
}

interface Metrics extends KubeObject {
  timestamp: string;
  window: string;
  /** Of a node. */
  usage?: Amounts;
  /** Of a pod. */
  containers?: { name: string; usage: Amounts }[];
}

export function metricsKinds(agents: Agents, store: Store): ServedKind[] {
  /** A node that does not answer is left out with a warning, so that it hides no other. */
  async function collect(request: ApiRequest, nodes: Node[], read: (node: Node, report: NodeUsage) => Metrics[]) {
    const askable = nodes.filter((node) => agentAddress(node) && isConditionTrue(node.status.conditions, 'Ready'));
    const answers = askable.map(async (node) => {
      try {
        const answer = await send(agents.ofNode(node), {
          path: '/usage',
          signal: AbortSignal.timeout(ANSWER_MS),
        });
        return read(node, JSON.parse(await readText(await accepted(answer), MAX_REPORT_LENGTH)));
      } catch (error) {
        request.warn(`no metrics from node ${node.metadata.name}: ${messageOf(error)}`);
        return [];
      }
    });
    return (await Promise.all(answers)).flat();
  }

  const nodes = (only?: string) =>
    store.list(Nodes).flatMap(({ name, object }) => (only === undefined || name === only ? object : []));

  const ofNodes = (request: ApiRequest, only?: string) =>
    collect(request, nodes(only), (node, report) => [
      { ...header('NodeMetrics', node, report), usage: total(report.pods.flatMap(({ containers }) => containers)) },
    ]);

  const ofPods = (request: ApiRequest, onlyNode?: string) =>
    collect(request, nodes(onlyNode), (node, report) =>
      report.pods.flatMap(({ namespace, name, containers }) => {
        if (request.attributes.namespace && request.attributes.namespace !== namespace) return [];
        const pod = store.get(Pods, namespace, name)?.decode();
        if (pod?.spec.nodeName !== node.metadata.name) return [];
        return {
          ...header('PodMetrics', pod, report),
          containers: containers.map((each) => ({ name: each.name, usage: total([each]) })),
        };
      }),
    );

  return [
    defineVirtualKind<Metrics>({
      resource: { apiVersion: API_VERSION, kind: 'NodeMetrics', plural: 'nodes', namespaced: false },
      singular: '',
      columns,
      virtual: {
        list: (request) => ofNodes(request),
        get: async (request) => (await ofNodes(request, request.attributes.name))[0],
      },
    }),
    defineVirtualKind<Metrics>({
      resource: { apiVersion: API_VERSION, kind: 'PodMetrics', plural: 'pods', namespaced: true },
      singular: '',
      columns,
      virtual: {
        list: (request) => ofPods(request),
        async get(request) {
          const { namespace, name } = request.attributes;
          const nodeName = store.get(Pods, namespace, name)?.decode().spec.nodeName ?? '';
          return (await ofPods(request, nodeName)).find(({ metadata }) => metadata.name === name);
        },
      },
    }),
  ];
}

function header(kind: string, { metadata }: KubeObject, report: NodeUsage): Metrics {
  const { name, namespace, labels, uid, resourceVersion, creationTimestamp } = metadata;
  return {
    kind,
    apiVersion: API_VERSION,
    metadata: { name, namespace, labels, uid, resourceVersion, creationTimestamp },
    timestamp: timestamp(Date.parse(report.timestamp)),
    window: `${Number(report.windowSeconds)}s`,
  };
}

function total(containers: PodUsage['containers']): Amounts {
  const sum = (key: 'nanocores' | 'memoryBytes') => containers.reduce((all, container) => all + container[key], 0);
  return {
    cpu: Quantity.fromNanos(BigInt(sum('nanocores'))).toString(),
    memory: Quantity.fromValue(sum('memoryBytes'), 'BinarySI').toString(),
  };
}

const amountColumn = (name: keyof Amounts) =>
  column<Metrics>(name, ({ usage, containers = [] }) => {
    const parts = usage ? [usage] : containers.map((container) => container.usage);
    return parts.reduce((all, part) => all.add(Quantity.parse(part[name])), Quantity.zero).toString();
  });

const columns = [
  nameColumn,
  amountColumn('cpu'),
  amountColumn('memory'),
  column<Metrics>('Window', ({ window }) => window),
];
