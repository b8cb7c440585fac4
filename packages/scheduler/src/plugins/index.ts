// Each rule about where a pod may or should run is a plugin, so that the scheduler itself knows none of them. Filter
// plugins drop the nodes that cannot run the pod. Score plugins rank the nodes that are left, and the highest weighted
// sum wins. Some plugins do both. plugin.ts has the two interfaces.
//
// Upstream: pkg/scheduler/framework/plugins, whose names these have. ReplicaSpread stands for the default constraints
// of PodTopologySpread.
import { balancedAllocation } from './balanced-allocation.ts';
import { dynamicResources } from './dynamic-resources.ts';
import { imageLocality } from './image-locality.ts';
import { nodeAffinity } from './node-affinity.ts';
import { nodePorts } from './node-ports.ts';
import { nodeResources } from './node-resources.ts';
import { nodeUnschedulable } from './node-unschedulable.ts';
import type { FilterPlugin, ScorePlugin } from './plugin.ts';
import { podAffinity } from './pod-affinity.ts';
import { replicaSpread } from './replica-spread.ts';
import { taintToleration } from './taint-toleration.ts';
import { topologySpread } from './topology-spread.ts';
import { volumeBinding } from './volume-binding.ts';
import { volumeRestrictions } from './volume-restrictions.ts';

/** The first to refuse a node is the one reported, so this is Kubernetes' order. */
export const filterPlugins: readonly FilterPlugin[] = [
  nodeUnschedulable,
  taintToleration,
  nodeAffinity,
  nodePorts,
  nodeResources,
  volumeRestrictions,
  volumeBinding,
  topologySpread,
  podAffinity,
  dynamicResources,
];

export const scorePlugins: readonly ScorePlugin[] = [
  taintToleration,
  nodeAffinity,
  topologySpread,
  replicaSpread,
  podAffinity,
  nodeResources,
  balancedAllocation,
  imageLocality,
];
