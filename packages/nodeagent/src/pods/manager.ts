import { isPodActive, messageOf, Nodes, type Pod } from '@coracle/api';
import { backoff, type Change, type Informer, pause } from '@coracle/client';
import type { NodeContext } from '../context.ts';
import { refusalOf } from './admission.ts';
import { purgePod } from './stop.ts';
import type { Explanation } from './view.ts';
import { PodWorker } from './worker.ts';

/** Keeps one worker for each pod that is bound to this node, and clears away what belongs to none. */
export class PodManager {
  readonly #node: NodeContext;
  readonly #pods: Informer<Pod>;
  readonly #workers = new Map<string, PodWorker>();
  readonly #admitted = new Map<PodWorker, Pod>();
  readonly #purging = new Set<string>();

  /**
   * The informer must hold its first list. That is a consistent read, so a restarted agent neither revives
   * a pod that was deleted meanwhile nor takes a living one for an orphan.
   */
  constructor(node: NodeContext, pods: Informer<Pod>) {
    this.#node = node;
    this.#pods = pods;
    pods.subscribe((change) => this.#podChanged(change));
  }

  get workers(): PodWorker[] {
    return [...this.#workers.values()];
  }

  worker(podUid: string): PodWorker | undefined {
    return this.#workers.get(podUid);
  }

  /** For when changes may have been missed. */
  resync(): void {
    for (const worker of this.#workers.values()) worker.runtimeChanged();
    this.#purgeOrphans().catch((error) =>
      this.#node.log.debug({ error: messageOf(error) }, 'cannot look for orphans yet'),
    );
  }

  imagesChanged(): void {
    const isPresent = (name: string) => this.#node.runtime.findImage(name).then(Boolean, () => false);
    for (const worker of this.#workers.values()) worker.imagesPresent(isPresent);
  }

  #podChanged({ type, object: pod, previous }: Change<Pod>): void {
    const existing = this.#workers.get(pod.metadata.uid);
    if (type === 'deleted') existing?.podDeleted();
    else if (existing) existing.podChanged(pod, previous);
    else void this.#runWorker(pod);
  }

  async #runWorker(pod: Pod): Promise<void> {
    const worker = new PodWorker(this.#node, pod);
    this.#workers.set(pod.metadata.uid, worker);
    // What an earlier agent admitted stays, and is counted before any newcomer is judged.
    const isAdopted = pod.status.startTime !== undefined;
    if (isAdopted) this.#admitted.set(worker, pod);
    // Lets the rest of the first list be counted.
    await Promise.resolve();
    await worker.run(async () => (isAdopted || !isPodActive(pod) ? undefined : this.#admit(worker, pod)));
    this.#workers.delete(pod.metadata.uid);
    this.#admitted.delete(worker);
    // Restoring a snapshot can bring a deleted pod back while it is still being cleared away.
    const restored = this.#pods.get(pod.metadata);
    if (restored?.metadata.uid === pod.metadata.uid && !this.#node.signal.aborted) void this.#runWorker(restored);
  }

  /** A refusal is final, so it is not made on a cached Node: the pod may be here for a label that is brand new. */
  async #admit(worker: PodWorker, pod: Pod): Promise<Explanation | undefined> {
    const { client, settings } = this.#node;
    const others = () => [...this.#admitted].filter(([other]) => other.isActive).map(([, admitted]) => admitted);
    let refusal = refusalOf(pod, others(), this.#node.object());
    if (refusal) {
      const node = (await client.find(Nodes, { name: settings.name })) ?? this.#node.object();
      refusal = refusalOf(pod, others(), node);
    }
    if (!refusal) this.#admitted.set(worker, pod);
    return refusal;
  }

  async #purgeOrphans(): Promise<void> {
    const { runtime, host } = this.#node;
    for (const podUid of [...(await runtime.listPodUids()), ...host.listPodUids()]) {
      if (!this.#workers.has(podUid) && !this.#purging.has(podUid)) void this.#purge(podUid);
    }
  }

  async #purge(podUid: string): Promise<void> {
    const { log, signal } = this.#node;
    this.#purging.add(podUid);
    for (let failures = 0; this.#purging.has(podUid) && !this.#workers.has(podUid) && !signal.aborted; failures++) {
      try {
        await purgePod(this.#node, podUid);
        this.#purging.delete(podUid);
      } catch (error) {
        log.warn({ podUid, error: messageOf(error) }, 'cannot remove what a deleted pod left; retrying');
        await pause(backoff(failures, 250, 60_000), signal);
      }
    }
    this.#purging.delete(podUid);
  }
}
