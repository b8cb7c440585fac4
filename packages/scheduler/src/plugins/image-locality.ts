import { fullImageName } from '@coracle/api';
import type { NodeInfo } from '../cluster/node-info.ts';
import type { ScorePlugin } from './plugin.ts';

const LARGE_IMAGE_BYTES = 1000 * 2 ** 20;

/** Any image saves a trip to the registry. It is worth less than spreading replicas, but more than a little load. */
const ANY_IMAGE_SCORE = 20;

/** Prefers a node that already has the pod's images, the more so the larger they are. */
export const imageLocality: ScorePlugin = {
  name: 'ImageLocality',
  weight: 1,
  score({ pod: { spec } }, nodeInfos) {
    if (nodeInfos.every((nodeInfo) => nodeInfo.images.size === 0)) return undefined;
    const images = [...(spec.initContainers ?? []), ...spec.containers].map(({ image = '' }) => fullImageName(image));
    const worth = (bytes: number | undefined) =>
      bytes === undefined ? 0 : ANY_IMAGE_SCORE + (100 - ANY_IMAGE_SCORE) * Math.min(1, bytes / LARGE_IMAGE_BYTES);
    const score = (nodeInfo: NodeInfo) =>
      images.reduce((sum, image) => sum + worth(nodeInfo.images.get(image)), 0) / images.length;
    return nodeInfos.map(score);
  },
};
