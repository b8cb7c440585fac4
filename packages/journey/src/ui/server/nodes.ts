import { isNodeReady, isPodTerminal, type Node, Nodes, Pods } from '@coracle/api';
import { type Facts, gatherFacts, groupBy } from '../../observe/facts.ts';
import type { NodeList } from '../protocol.ts';
import { ifUnlisted, type Round } from './mirror.ts';
import { matchesSearch, summarizePod, troubleFirst } from './pods.ts';

const MAX_NODES = 60;
const MAX_PODS_ON_NODE = 48;

/** For a reader who may not list nodes, they are known by their pods. */
export async function nodesOf(where: { source: Round; scope: string; search: string }): Promise<NodeList> {
  const { source, scope, search } = where;
  const [nodes = [], pods = []] = await Promise.all([
    source.list(Nodes, '').catch(ifUnlisted),
    source.list(Pods, scope).catch(ifUnlisted),
  ]);
  const byName = new Map(nodes.map((node) => [node.metadata.name, node]));
  const byNode = groupBy(
    pods.filter((pod) => !isPodTerminal(pod)),
    (pod) => pod.spec.nodeName ?? '',
  );
  const found = [...new Set([...byName.keys(), ...byNode.keys()])]
    .map((name) => ({ name, ...describe(byName.get(name)), pods: byNode.get(name) ?? [] }))
    .filter(
      ({ name, traits, pods }) =>
        name && matchesSearch(search, [name, ...traits, ...pods.map((pod) => pod.metadata.name)]),
    )
    .sort(
      (a, b) =>
        Number(b.state === 'stuck') - Number(a.state === 'stuck') ||
        a.name.localeCompare(b.name, 'en', { numeric: true }),
    );

  const facts = new Map<string, Facts>();
  const shown: NodeList['nodes'] = [];
  for (const node of found.slice(0, MAX_NODES)) {
    const summaries = [];
    for (const pod of node.pods) {
      const around = facts.get(pod.metadata.namespace) ?? (await gatherFacts(source, pod.metadata.namespace));
      facts.set(pod.metadata.namespace, around);
      summaries.push(summarizePod(pod, around));
    }
    shown.push({ ...node, pods: summaries.sort(troubleFirst).slice(0, MAX_PODS_ON_NODE), podCount: summaries.length });
  }
  return { nodes: shown, nodeCount: found.length };
}

function describe(node: Node | undefined): Pick<NodeList['nodes'][number], 'state' | 'traits'> {
  if (!node) return { state: 'unchecked', traits: [] };
  const traits = [
    isNodeReady(node) ? 'Ready' : 'NotReady',
    ...(node.spec.unschedulable ? ['cordoned'] : []),
    ...(node.metadata.labels?.['coracle.dev/simulated'] ? ['simulated'] : []),
  ];
  return { state: isNodeReady(node) ? 'healthy' : 'stuck', traits };
}
