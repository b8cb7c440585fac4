import { tolerates } from '@coracle/api';
import type { Filter } from './plugin.ts';

const cordon = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
const cordoned = [{ reason: 'node(s) were unschedulable' }];

/** Keeps pods off a cordoned node at once, without waiting for a controller to taint it. */
export const nodeUnschedulable: Filter = {
  name: 'NodeUnschedulable',
  retryOn: [],
  prepare({ pod }) {
    if (pod.spec.tolerations?.some((toleration) => tolerates(toleration, cordon))) return undefined;
    return ({ node }) => (node.spec.unschedulable ? cordoned : undefined);
  },
};
