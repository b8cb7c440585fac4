import {
  controllerOf,
  findCondition,
  type Node,
  type PersistentVolumeClaim,
  type Placement,
  type Pod,
  podResources,
  Quantity,
  type Verdict,
} from '@coracle/api';
import { command, type Evidence, type Finding, kubectl, lines, plural } from '../diagnosis.ts';
import { ageOf, type Facts, isLeaseHeld } from '../observe/facts.ts';
import { statusCommand } from './nodes.ts';

/** A scheduler that runs has looked at a pod by then. */
const PATIENCE_MS = 3000;
const PROVISIONING_MS = 30_000;

/** For a pod that has no node. */
export function examineScheduling(pod: Pod, facts: Facts): Finding {
  const { namespace, name, uid } = pod.metadata;
  const found = (isStuck: boolean, reason: string, message: string, more?: Partial<Finding>): Finding => {
    return { step: 'scheduling', isStuck, reason, message, ...more };
  };

  const gates = pod.spec.schedulingGates?.map((gate) => gate.name) ?? [];
  if (gates.length > 0) {
    const commands = [
      kubectl(namespace, 'patch', 'pod', name, '--type=merge', '-p', '{"spec":{"schedulingGates":null}}'),
    ];
    return found(true, 'SchedulingGated', `Held back by the scheduling gate ${gates.join(', ')}.`, { commands });
  }

  const condition = findCondition(pod.status.conditions, 'PodScheduled');
  const refusal = condition?.status === 'False' ? (condition.message ?? '').split(' preemption:')[0] : undefined;
  const claim = unboundClaimOf(pod, facts);
  if (pod.status.nominatedNodeName) {
    return found(false, 'Preempting', `Waiting for pods of lower priority to leave ${pod.status.nominatedNodeName}.`);
  }
  if (refusal) {
    const placement = facts.placements.get(uid);
    if (claim && /unbound immediate/.test(refusal)) return found(true, 'UnboundClaim', ...aboutClaim(claim, facts));
    const reason = /persistentvolumeclaim ".*" not found/.test(refusal)
      ? 'MissingClaim'
      : (condition?.reason ?? 'Unschedulable');
    const missing = /persistentvolumeclaim "(.*?)" not found/.exec(refusal)?.[1];
    return found(true, reason, refusal, {
      // Only Coracle gives a placement. On another Kubernetes, an autoscaler may add a larger node.
      isFinal: placement !== undefined && isTooBigForAnyNode(pod, facts),
      ...(missing && { cause: { summary: `persistentvolumeclaim/${missing} is missing` } }),
      evidence: nodeTable(pod, placement),
      commands: remedies(pod, refusal, facts),
    });
  }

  const { schedulerName } = pod.spec;
  const isDefault = schedulerName === 'default-scheduler';
  const isRunning = isLeaseHeld(isDefault ? 'kube-scheduler' : schedulerName, facts);
  if (isRunning === false || (!isDefault && !isRunning)) {
    const message = `No scheduler named ${schedulerName} has looked at it${isRunning === false ? ', and none holds a Lease' : ''}.`;
    const commands = [kubectl('kube-system', 'get', 'leases'), ...(isDefault ? statusCommand(facts) : [])];
    return found(ageOf(pod, facts) > PATIENCE_MS, 'NoSuchScheduler', message, {
      commands,
      cause: { summary: `no scheduler ${schedulerName} runs`, isClusterWide: true },
    });
  }
  if (claim) return found(ageOf(pod, facts) > PROVISIONING_MS, 'UnboundClaim', ...aboutClaim(claim, facts));
  return found(false, 'Pending', 'Waiting for the scheduler.');
}

function isTooBigForAnyNode({ spec }: Pod, { nodes }: Facts): boolean {
  const requests = podResources(spec, 'requests');
  const isTooSmall = ({ status }: Node) =>
    ['cpu', 'memory'].some(
      (name) =>
        (requests.get(name)?.value ?? 0) >
        (Quantity.tryParse(String(status.allocatable?.[name]))?.value ?? Number.POSITIVE_INFINITY),
    );
  return nodes !== undefined && nodes.size > 0 && [...nodes.values()].every(isTooSmall);
}

function unboundClaimOf({ metadata, spec }: Pod, { claims }: Facts): PersistentVolumeClaim | undefined {
  const names = spec.volumes?.map((volume) =>
    volume.ephemeral ? `${metadata.name}-${volume.name}` : volume.persistentVolumeClaim?.claimName,
  );
  return claims?.find((claim) => claim.status.phase !== 'Bound' && names?.includes(claim.metadata.name));
}

export function aboutClaim(claim: PersistentVolumeClaim, facts: Facts): [string, Partial<Finding>] {
  const { namespace, name } = claim.metadata;
  const events = facts.eventsOf(claim).slice(0, 2);
  return [
    `The claim ${name} (storage class ${claim.spec.storageClassName || 'none'}) is not bound to a volume.`,
    {
      cause: { summary: `persistentvolumeclaim/${name} is not bound` },
      evidence: lines(
        'Events of the claim',
        events.map(({ reason, message }) => `${reason}: ${message}`),
      ),
      commands: [kubectl(namespace, 'describe', 'pvc', name), kubectl('', 'get', 'storageclasses')],
    },
  ];
}

function nodeTable(pod: Pod, placement: Placement | undefined): Evidence[] {
  if (!placement?.refused.length) return [];
  const { nodeCount } = placement;
  // A DaemonSet's pod is meant for one node, and its affinity keeps it off the others.
  const own = placement.refused.filter(({ verdicts }) => verdicts[0]?.plugin !== 'NodeAffinity');
  const refused = controllerOf(pod)?.kind === 'DaemonSet' && own.length > 0 ? own : placement.refused;
  const title = refused.length < nodeCount ? `${refused.length} of ${plural(nodeCount, 'node')}` : 'Nodes';
  const rows = refused.map(({ node, verdicts }) => [
    node,
    verdicts[0]?.plugin ?? '',
    verdicts.map(describeVerdict).join('; '),
  ]);
  return [{ title, columns: ['NODE', 'FILTER', 'WHY'], rows }];
}

function describeVerdict({ plugin, reason, figures = {} }: Verdict): string {
  const { resource, needed, free, podLimit, key, value, effect, missingLabel, port, skew, maxSkew, topologyKey } =
    figures;
  if (resource === 'cpu') return `needs ${needed} CPU, ${free} free`;
  if (resource) return `needs ${amount(resource, needed)} ${resource}, ${amount(resource, free)} free`;
  if (podLimit) return `has its limit of ${podLimit} pods`;
  if (effect) return `has the taint ${key}${value ? `=${value}` : ''}:${effect}`;
  if (missingLabel) return `lacks the label ${missingLabel}`;
  if (port) return `host port ${port} is taken`;
  if (skew) return `would make a skew of ${skew} over ${topologyKey}, ${maxSkew} allowed`;
  return plugin === 'NodeUnschedulable' ? 'is cordoned' : reason.replace(/^node\(s\) /, '');
}

function amount(resource: string, text = '0'): string {
  const value = Quantity.tryParse(text)?.value ?? 0;
  if (!/^(memory|ephemeral-storage|hugepages-.*)$/.test(resource) || value < 2 ** 20) return text;
  const [unit, size] = value >= 2 ** 30 ? ['Gi', 2 ** 30] : ['Mi', 2 ** 20];
  return `${Number((value / size).toFixed(2))}${unit}`;
}

function remedies({ metadata: { namespace, name, uid } }: Pod, message: string, { placements }: Facts): string[] {
  const all: [RegExp, string][] = [
    [/Insufficient|Too many pods/, kubectl('', 'describe', 'nodes')],
    [/node affinity\/selector|topology/, kubectl('', 'get', 'nodes', '--show-labels')],
    [
      /taint|unschedulable/,
      kubectl('', 'get', 'nodes', '-o', 'custom-columns=NAME:.metadata.name,TAINTS:.spec.taints'),
    ],
    [/persistent ?volume/i, kubectl(namespace, 'get', 'pvc,pv')],
    [/no nodes available/, placements.has(uid) ? command('coracle', 'node', 'add') : kubectl('', 'get', 'nodes')],
  ];
  const fitting = all.filter(([pattern]) => pattern.test(message)).map(([, remedy]) => remedy);
  return fitting.length > 0 ? fitting : [kubectl(namespace, 'describe', 'pod', name)];
}
