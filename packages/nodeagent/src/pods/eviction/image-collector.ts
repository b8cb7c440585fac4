import type { PulledImage, PulledImages } from '../../images/pulled-images.ts';
import type { NodeContext } from '../../model/context.ts';
import { allContainers } from '../../model/pod.ts';
import type { PodWorker } from '../worker.ts';

/** Removes the pulled images that no pod uses, the longest unused first. */
export class ImageCollector {
  readonly #node: NodeContext;
  readonly #pulled: PulledImages;
  readonly #lastUsed = new Map<string, number>();

  constructor(node: NodeContext, pulled: PulledImages) {
    this.#node = node;
    this.#pulled = pulled;
  }

  async collect(workers: readonly PodWorker[], unusedFor: number, needsRoom: () => boolean): Promise<void> {
    const images = await this.#pulled.list();
    if (images.length === 0) return;
    const inUse = await this.#namesInUse(workers);
    const isInUse = ({ id, names }: PulledImage) => [id, ...names].some((name) => inUse.has(name));
    const now = Date.now();
    for (const { id } of images.filter(isInUse)) this.#lastUsed.set(id, now);

    const lastUse = ({ id, pulledAt }: PulledImage) => Math.max(pulledAt, this.#lastUsed.get(id) ?? 0);
    const unused = images.filter((image) => !isInUse(image) && now - lastUse(image) >= unusedFor);
    for (const image of unused.sort((a, b) => lastUse(a) - lastUse(b))) {
      if (!needsRoom()) return;
      await this.#pulled.remove(image);
      this.#lastUsed.delete(image.id);
      this.#node.log.info(
        { image: image.names[0], bytes: image.sizeBytes },
        'removed an unused image to free the disk',
      );
    }
  }

  /** Those of every container that exists, and of every one that is yet to start. */
  async #namesInUse(workers: readonly PodWorker[]): Promise<Set<string>> {
    const names = new Set(workers.flatMap(({ state }) => state.containers.map(({ imageId }) => imageId)));
    const wanted = workers.flatMap(({ isActive, pod }) => (isActive ? allContainers(pod) : []));
    for (const name of new Set(wanted.map(({ image }) => image))) {
      // A name that the runtime cannot parse is no image's.
      const image = await this.#node.runtime.findImage(name).catch(() => undefined);
      if (image) names.add(image.id);
    }
    return names;
  }
}
