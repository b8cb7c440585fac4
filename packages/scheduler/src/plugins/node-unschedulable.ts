import { tolerates } from '@coracle/api';
import type { FilterPlugin } from './plugin.ts';

const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
const CORDONED = [{ reason: 'node(s) were unschedulable' }];

/** Keeps pods off a cordoned node at once, without waiting for a controller to taint it. */
export const nodeUnschedulable: FilterPlugin = {
  name: 'NodeUnschedulable',
  retryOn: [],
  preFilter({ pod }) {
    if (pod.spec.tolerations?.some((toleration) => tolerates(toleration, CORDON))) return undefined;
    return ({ node }) => (node.spec.unschedulable ? CORDONED : undefined);
  },
};
