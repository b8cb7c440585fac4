import {
  type Draft,
  findCondition,
  type Node,
  type NodeCondition,
  type NodeStatus,
  Quantity,
  setCondition,
  timestamp,
} from '@coracle/api';
import type { Machine } from '../model/host.ts';
import type { Image, RuntimeInfo } from '../model/runtime.ts';
import type { NodeSettings } from '../model/settings.ts';
import type { Pressure } from './pressure.ts';

export interface NodeFacts {
  settings: NodeSettings;
  machine: Machine;
  pressures: readonly Pressure[];
  runtime: { info: RuntimeInfo; images: readonly Image[]; problem?: string };
  now: number;
}

const KUBELET_VERSION = 'v1.34.3+coracle';
const MAX_IMAGES = 50;
const MAX_NAMES_PER_IMAGE = 5;

export function newNode(facts: NodeFacts): Draft<Node> {
  const { name, labels, taints } = facts.settings;
  return {
    metadata: {
      name,
      labels: {
        'kubernetes.io/hostname': name,
        'kubernetes.io/os': 'linux',
        'kubernetes.io/arch': facts.machine.architecture,
        ...labels,
      },
    },
    spec: { taints: taints.length > 0 ? taints : undefined },
    status: nodeStatus({}, facts),
  };
}

/** The stored status with the node's facts laid over it. Others' conditions and extended resources stay. */
export function nodeStatus(stored: Partial<NodeStatus>, facts: NodeFacts): NodeStatus {
  const { settings, machine, runtime } = facts;
  const bytes = (count: number) => Quantity.fromValue(count - (count % 1024), 'BinarySI').toString();
  const capacity = {
    ...stored.capacity,
    cpu: String(machine.cpus),
    memory: bytes(machine.memoryBytes),
    'ephemeral-storage': bytes(machine.diskBytes),
    pods: Quantity.fromValue(settings.maxPods).toString(),
  };
  const images = runtime.images
    .toSorted((a, b) => b.sizeBytes - a.sizeBytes || a.id.localeCompare(b.id))
    .slice(0, MAX_IMAGES)
    .map(({ names, sizeBytes }) => ({ names: names.slice(0, MAX_NAMES_PER_IMAGE), sizeBytes }));
  // Nothing answers at a simulated node's address, so none is published.
  const addresses = machine.simulated ? [] : [{ type: 'InternalIP', address: settings.ip }];
  return {
    ...stored,
    capacity,
    allocatable: capacity,
    conditions: conditionsOf(stored.conditions, facts),
    addresses: [...addresses, { type: 'Hostname', address: settings.name }],
    daemonEndpoints: { kubeletEndpoint: { Port: settings.port } },
    images: images.length > 0 ? images : undefined,
    nodeInfo: {
      machineID: machine.machineId,
      systemUUID: machine.machineId,
      bootID: machine.bootId,
      kernelVersion: machine.kernelVersion,
      osImage: machine.osImage,
      containerRuntimeVersion: `${runtime.info.name}://${runtime.info.version}`,
      kubeletVersion: KUBELET_VERSION,
      kubeProxyVersion: '',
      operatingSystem: 'linux',
      architecture: machine.architecture,
    },
  };
}

function conditionsOf(stored: NodeCondition[] | undefined, { pressures, runtime, now }: NodeFacts): NodeCondition[] {
  const own = [
    pressures.includes('MemoryPressure')
      ? condition('MemoryPressure', true, 'KubeletHasInsufficientMemory', 'kubelet has insufficient memory available')
      : condition('MemoryPressure', false, 'KubeletHasSufficientMemory', 'kubelet has sufficient memory available'),
    pressures.includes('DiskPressure')
      ? condition('DiskPressure', true, 'KubeletHasDiskPressure', 'kubelet has disk pressure')
      : condition('DiskPressure', false, 'KubeletHasNoDiskPressure', 'kubelet has no disk pressure'),
    pressures.includes('PIDPressure')
      ? condition('PIDPressure', true, 'KubeletHasInsufficientPID', 'kubelet has insufficient PID available')
      : condition('PIDPressure', false, 'KubeletHasSufficientPID', 'kubelet has sufficient PID available'),
    runtime.problem
      ? condition('Ready', false, 'KubeletNotReady', runtime.problem)
      : condition('Ready', true, 'KubeletReady', 'kubelet is posting ready status'),
  ];
  let conditions = stored ?? [];
  for (const next of own) {
    // The Lease is the heartbeat. This time moves only with a change, so that a quiet node writes nothing.
    const previous = findCondition(conditions, next.type);
    const unchanged = previous?.status === next.status && previous.message === next.message;
    conditions = setCondition(
      conditions,
      { ...next, lastHeartbeatTime: unchanged ? previous.lastHeartbeatTime : timestamp(now) },
      now,
    );
  }
  return conditions;
}

function condition(type: string, holds: boolean, reason: string, message: string): NodeCondition {
  return { type, status: holds ? 'True' : 'False', reason, message };
}
