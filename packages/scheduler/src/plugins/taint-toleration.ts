// TaintToleration lets a node turn pods away, as one does that is failing or is kept for some purpose. A taint repels
// every pod that has no toleration for it.
import { untoleratedTaints } from '@coracle/api';
import { type FilterPlugin, normalizeScores, type ScorePlugin } from './plugin.ts';

export const taintToleration: FilterPlugin & ScorePlugin = {
  name: 'TaintToleration',
  retryOn: [],
  weight: 3,

  preFilter({ pod }) {
    return ({ node }) => {
      const taint = node.spec.taints && untoleratedTaints(node.spec.taints, pod.spec.tolerations)[0];
      if (!taint) return undefined;
      const { key, value = '', effect } = taint;
      return [{ reason: 'node(s) had untolerated taint(s)', figures: { key, value, effect } }];
    };
  },

  score({ pod }, nodeInfos) {
    if (!nodeInfos.some(({ node }) => node.spec.taints)) return undefined;
    return normalizeScores(
      nodeInfos.map(
        ({ node }) => -untoleratedTaints(node.spec.taints, pod.spec.tolerations, ['PreferNoSchedule']).length,
      ),
    );
  },
};
