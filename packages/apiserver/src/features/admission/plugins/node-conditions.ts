import type { Node } from '@coracle/api';
import type { Plugin, Write } from '../chain/plugin.ts';

const NOT_READY = 'node.kubernetes.io/not-ready';

/** A new node takes no pods until the node controller has seen it ready. */
export const taintNodesByCondition: Plugin<Write<Node>> = {
  name: 'TaintNodesByCondition',
  targets: ['CREATE nodes'],
  mutate({ object: node }) {
    const taints = node.spec?.taints ?? [];
    if (taints.some(({ key, effect }) => key === NOT_READY && effect === 'NoSchedule')) return;
    node.spec = { ...node.spec, taints: [...taints, { key: NOT_READY, effect: 'NoSchedule' }] };
    return ['spec.taints'];
  },
};
