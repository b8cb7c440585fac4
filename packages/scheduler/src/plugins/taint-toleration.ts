import { untoleratedTaints } from '@coracle/api';
import { type Filter, type Scorer, stretch } from './plugin.ts';

export const taintToleration: Filter & Scorer = {
  name: 'TaintToleration',
  retryOn: [],
  weight: 3,

  prepare({ pod }) {
    return ({ node }) => {
      const taint = node.spec.taints && untoleratedTaints(node.spec.taints, pod.spec.tolerations)[0];
      if (!taint) return undefined;
      const { key, value = '', effect } = taint;
      return [{ reason: 'node(s) had untolerated taint(s)', figures: { key, value, effect } }];
    };
  },

  score({ pod }, hosts) {
    if (!hosts.some(({ node }) => node.spec.taints)) return undefined;
    return stretch(
      hosts.map(({ node }) => -untoleratedTaints(node.spec.taints, pod.spec.tolerations, ['PreferNoSchedule']).length),
    );
  },
};
