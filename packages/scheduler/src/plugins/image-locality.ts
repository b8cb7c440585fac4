import { type Host, shortImageName } from '../cluster/host.ts';
import type { Scorer } from './plugin.ts';

const largeImageBytes = 1000 * 2 ** 20;

/** Any image saves a trip to the registry. It is worth less than spreading replicas, but more than a little load. */
const anyImageScore = 20;

/** Prefers a node that already has the pod's images, the more so the larger they are. */
export const imageLocality: Scorer = {
  name: 'ImageLocality',
  weight: 1,
  score({ pod: { spec } }, hosts) {
    if (hosts.every((host) => host.images.size === 0)) return undefined;
    const images = [...(spec.initContainers ?? []), ...spec.containers].map(({ image = '' }) => shortImageName(image));
    const worth = (bytes: number | undefined) =>
      bytes === undefined ? 0 : anyImageScore + (100 - anyImageScore) * Math.min(1, bytes / largeImageBytes);
    const score = (host: Host) => images.reduce((sum, image) => sum + worth(host.images.get(image)), 0) / images.length;
    return hosts.map(score);
  },
};
