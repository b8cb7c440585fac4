import type { Node, Pod } from '@coracle/api';
import type { Plugin, Write } from '../plugin.ts';

const NOT_READY = 'node.kubernetes.io/not-ready';
const UNREACHABLE = 'node.kubernetes.io/unreachable';

/** A pod that does not say otherwise stays on a failing node for five minutes. */
export const defaultTolerationSeconds: Plugin<Write<Pod>> = {
  name: 'DefaultTolerationSeconds',
  targets: ['CREATE pods', 'UPDATE pods'],
  mutate({ object: { spec } }) {
    const present = spec.tolerations ?? [];
    const added = [NOT_READY, UNREACHABLE]
      .filter(
        (taint) => !present.some(({ key, effect }) => (!key || key === taint) && (!effect || effect === 'NoExecute')),
      )
      .map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }));
    if (added.length === 0) return;
    spec.tolerations = [...present, ...added];
    return ['spec.tolerations'];
  },
};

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
