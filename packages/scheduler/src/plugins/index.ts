import { balancedAllocation } from './balanced-allocation.ts';
import { dynamicResources } from './dynamic-resources.ts';
import { imageLocality } from './image-locality.ts';
import { nodeAffinity } from './node-affinity.ts';
import { nodePorts } from './node-ports.ts';
import { nodeResources } from './node-resources.ts';
import { nodeUnschedulable } from './node-unschedulable.ts';
import type { Filter, Scorer } from './plugin.ts';
import { podAffinity } from './pod-affinity.ts';
import { replicaSpread } from './replica-spread.ts';
import { taintToleration } from './taint-toleration.ts';
import { topologySpread } from './topology-spread.ts';
import { volumeBinding } from './volume-binding.ts';
import { volumeRestrictions } from './volume-restrictions.ts';

/** The first to refuse a node is the one reported, so this is Kubernetes' order. */
export const filters: readonly Filter[] = [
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

export const scorers: readonly Scorer[] = [
  taintToleration,
  nodeAffinity,
  topologySpread,
  replicaSpread,
  podAffinity,
  nodeResources,
  balancedAllocation,
  imageLocality,
];
