import { isNodeReady, type Node } from '@coracle/api';
import { command, type Finding, kubectl } from '../diagnosis.ts';
import type { Facts } from '../observe/facts.ts';

/** The commands of `coracle` for nodes and images are of no use on another Kubernetes. */
export const isCoracleNode = (node: Node | undefined): boolean =>
  node?.status.nodeInfo?.kubeletVersion?.endsWith('+coracle') === true;

/** Nothing if the nodes show that this is another Kubernetes. */
export const statusCommand = ({ nodes }: Facts): string[] =>
  nodes?.size && ![...nodes.values()].some(isCoracleNode) ? [] : [command('coracle', 'status')];

/** `subject` is how the message starts: `The node`, `Its node a`. */
export function examineNode(node: Node, facts: Facts, subject: string): Finding | undefined {
  const { name } = node.metadata;
  const ready = node.status.conditions?.find(({ type }) => type === 'Ready');
  const silence = facts.silences.get(name);
  if (isNodeReady(node) && !silence) return undefined;

  // A node that reports its own trouble has power.
  const isSilent = ready?.status !== 'False';
  const finding = {
    step: 'container',
    isStuck: true,
    cause: { summary: `node/${name} is down`, isClusterWide: true },
    commands: [
      kubectl('', 'describe', 'node', name),
      ...(isSilent && isCoracleNode(node) ? [command('coracle', 'node', 'start', name)] : []),
    ],
  } satisfies Partial<Finding>;
  if (silence && isNodeReady(node)) {
    const message = `${subject} still counts as Ready, but its heartbeat is overdue: the last was ${Math.round(silence / 1000)} s ago.`;
    return { ...finding, reason: 'HeartbeatOverdue', message };
  }
  return { ...finding, reason: 'NodeNotReady', message: `${subject} is not Ready. ${ready?.message ?? ''}`.trim() };
}
