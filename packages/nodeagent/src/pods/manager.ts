// Nobody calls a node to start a pod. Its agent watches the pods whose `spec.nodeName` is that node, and makes the
// machine match them. So a node that was cut off or restarted needs only to look again.
// Upstream's counterpart is the kubelet's syncLoop, in pkg/kubelet/kubelet.go.
import { hasReached, isPodActive, messageOf, Nodes, objectKey, type Pod, specAsCounted } from '@coracle/api';
import { backoff, type Change, type Informer, onAbort, pause, trackActivity } from '@coracle/client';
import type { Explanation } from '../model/pod.ts';
import { rejectionUnder } from '../node/pressure.ts';
import { turnToStart } from '../system/timing.ts';
import { purgePod } from './act/stop.ts';
import type { AgentContext } from './context.ts';
import { rejectionOf } from './decide/admission.ts';
import { mostUrgentFirst, resizeRefusal } from './decide/allocation.ts';
import type { PodPlan } from './decide/plan.ts';
import type { PodView } from './decide/view.ts';
import { podCheckpoint } from './saved-pod.ts';
import { PodWorker } from './worker.ts';

/** Asked after each turn: whether the pod needs no worker until it changes. */
export type MayRest = (worker: PodWorker, view: PodView, plan: PodPlan) => boolean;

/** Keeps one worker for each pod that is bound to this node, and clears away what belongs to none. */
export class PodManager {
  readonly #node: AgentContext;
  readonly #pods: Informer<Pod>;
  readonly #mayRest: MayRest | undefined;
  readonly #workers = new Map<string, PodWorker>();
  readonly #admitted = new Map<PodWorker, Pod>();
  /** The workers whose pods have asked for a resize, and not got it yet. */
  readonly #resizing = new Set<PodWorker>();
  /** By uid, the pods that run without a worker until they change. */
  readonly #resting = new Map<string, { pod: Pod; version: string }>();
  readonly #purging = new Set<string>();
  #knowsAllPods = false;

  constructor(node: AgentContext, pods: Informer<Pod>, mayRest?: MayRest) {
    this.#node = node;
    this.#pods = pods;
    this.#mayRest = mayRest;
    trackActivity(node.signal, {
      unfinished: () => this.#unfinished(),
      hurry: () => {
        for (const worker of this.#workers.values()) worker.hurry();
      },
      retry: () => {
        for (const worker of this.#workers.values()) worker.retry();
      },
    });
  }

  /** Until this holds, that a pod has no worker says nothing of whether it is wanted. */
  get knowsAllPods(): boolean {
    return this.#knowsAllPods;
  }

  /** For when the API server is away. A pod that has no checkpoint is left as it is. */
  resumeFromCheckpoints(): void {
    const { checkpoints, host, settings, log } = this.#node;
    for (const podUid of new Set(host.listPodUids())) {
      const pod = checkpoints && podCheckpoint(checkpoints, podUid).read()?.pod;
      if (pod?.metadata.uid === podUid && pod.spec.nodeName === settings.name) void this.#runWorker(pod, 'checkpoint');
    }
    log.warn({ pods: this.#workers.size }, 'the API server is away; running the pods that the last agent knew');
  }

  /**
   * The informer must hold its first list. That is a consistent read, so from here on a restarted agent neither keeps
   * a pod that was deleted meanwhile nor takes a living one for an orphan.
   */
  followApiServer(): void {
    for (const [podUid, worker] of this.#workers) {
      const pod = this.#pods.get(worker.storedPod.metadata);
      if (pod?.metadata.uid === podUid) worker.reconnect(pod);
      else worker.podDeleted();
    }
    const unsubscribe = this.#pods.subscribe((change) => this.#podChanged(change));
    onAbort(this.#node.signal, unsubscribe);
    this.#knowsAllPods = true;
    this.resync();
  }

  get workers(): PodWorker[] {
    return [...this.#workers.values()];
  }

  worker(podUid: string): PodWorker | undefined {
    return this.#workers.get(podUid);
  }

  runtimeChanged(podUid: string): void {
    this.#workers.get(podUid)?.runtimeChanged();
    const resting = this.#resting.get(podUid);
    const latest = resting && this.#pods.get(resting.pod.metadata);
    if (latest?.metadata.uid === podUid && this.#resting.delete(podUid)) void this.#runWorker(latest);
  }

  /** For when changes may have been missed. */
  resync(): void {
    for (const worker of this.#workers.values()) worker.runtimeChanged();
    if (!this.#knowsAllPods) return;
    this.#purgeOrphans().catch((error) =>
      this.#node.log.debug({ error: messageOf(error) }, 'cannot look for orphans yet'),
    );
  }

  imagesChanged(): void {
    const isPresent = (name: string) => this.#node.runtime.findImage(name).then(Boolean, () => false);
    for (const worker of this.#workers.values()) worker.imagesPresent(isPresent);
  }

  #unfinished(): string[] {
    const describe = ({ storedPod, unfinished }: PodWorker) =>
      unfinished.length > 0 ? [`pod ${objectKey(storedPod.metadata)} waits for ${unfinished.join(', ')}`] : [];
    return [...this.workers.flatMap(describe), ...[...this.#purging].map((uid) => `pod ${uid} is being removed`)];
  }

  #podChanged({ type, object: pod, previous }: Change<Pod>): void {
    const existing = this.#workers.get(pod.metadata.uid);
    // The informer can be behind the last worker's writes.
    if (type !== 'deleted' && hasReached(this.#resting.get(pod.metadata.uid)?.version, pod)) return;
    const wasResting = this.#resting.delete(pod.metadata.uid);
    if (type === 'deleted' && wasResting) void this.#purge(pod.metadata.uid);
    else if (type === 'deleted') existing?.podDeleted();
    else if (existing) existing.podChanged(pod, previous);
    else void this.#runWorker(pod);
    this.#reviewResizes(existing);
  }

  async #runWorker(pod: Pod, origin: 'api' | 'checkpoint' = 'api'): Promise<void> {
    const worker = new PodWorker(this.#node, pod, origin);
    this.#workers.set(pod.metadata.uid, worker);
    // What an earlier agent admitted stays, and is counted before any newcomer is judged.
    const isAdopted = pod.status.startTime !== undefined;
    if (isAdopted) this.#admitted.set(worker, worker.pod);
    // This also lets the rest of the first list be counted.
    await turnToStart();
    const admit = async () => {
      const rejection = isAdopted || !isPodActive(pod) ? undefined : await this.#admit(worker, pod);
      this.#reviewResizes(worker);
      return rejection;
    };
    let restsAt: string | undefined;
    await worker.run(admit, (view, plan) => {
      this.#reviewResizes();
      if (this.#mayRest?.(worker, view, plan)) restsAt = view.pod.metadata.resourceVersion;
      return restsAt !== undefined;
    });
    if (restsAt) worker.detach();
    this.#workers.delete(pod.metadata.uid);
    this.#admitted.delete(worker);
    this.#resizing.delete(worker);
    const latest = this.#pods.get(pod.metadata);
    if (this.#node.signal.aborted) return;
    if (latest?.metadata.uid !== pod.metadata.uid) {
      if (restsAt) void this.#purge(pod.metadata.uid);
    } else if (restsAt && hasReached(restsAt, latest)) {
      this.#resting.set(pod.metadata.uid, { pod: latest, version: restsAt });
    } else {
      // It changed as its worker left, or a restored snapshot brought it back while it was being cleared away.
      void this.#runWorker(latest);
    }
  }

  /** A rejection is final, so it is not made on a cached Node: the pod may be here for a label that is brand new. */
  async #admit(worker: PodWorker, pod: Pod): Promise<Explanation | undefined> {
    const { client, settings, pressures } = this.#node;
    const pressured = rejectionUnder(pressures.current, pod);
    if (pressured) return pressured;
    const attended = () => [...this.#admitted].filter(([other]) => other.isActive).map(([, admitted]) => admitted);
    const others = () => [...attended(), ...[...this.#resting.values()].map((resting) => resting.pod)];
    let rejection = rejectionOf(pod, others(), this.#node.object());
    if (rejection) {
      const node = (await client.find(Nodes, { name: settings.name })) ?? this.#node.object();
      rejection = rejectionOf(pod, others(), node);
    }
    if (!rejection) this.#admitted.set(worker, pod);
    return rejection;
  }

  /** Comes after whatever may have freed room. It costs nothing while no resize waits. */
  #reviewResizes(changed?: PodWorker): void {
    if (changed && this.#admitted.has(changed) && changed.resizeRequest) this.#resizing.add(changed);
    if (this.#resizing.size === 0) return;
    const requests = [...this.#resizing].flatMap((worker) => {
      const request = worker.resizeRequest;
      return request ? { ...request, worker } : [];
    });
    this.#resizing.clear();
    // A pod that is shrinking holds its old resources until its containers have let go of them.
    const held = new Map<PodWorker, Pod>();
    const heldBy = (worker: PodWorker) => {
      const pod = held.get(worker) ?? { ...worker.pod, spec: specAsCounted(worker.pod) };
      held.set(worker, pod);
      return pod;
    };
    for (const { worker, ...request } of mostUrgentFirst(requests)) {
      const others = () => [
        ...[...this.#admitted.keys()].filter((other) => other !== worker && other.isActive).map(heldBy),
        ...[...this.#resting.values()].map(({ pod }) => pod),
      ];
      const refusal = resizeRefusal(request, others, this.#node.object());
      worker.answerResize(request, refusal);
      if (refusal) this.#resizing.add(worker);
      else this.#admitted.set(worker, request.wanted);
      held.delete(worker);
    }
  }

  async #purgeOrphans(): Promise<void> {
    const { runtime, host } = this.#node;
    for (const podUid of [...(await runtime.listPodUids()), ...host.listPodUids()]) {
      if (![this.#workers, this.#resting, this.#purging].some((known) => known.has(podUid))) void this.#purge(podUid);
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
