// A pod worker is the controller of one pod: it compares the pod's spec with the containers that exist, acts on the
// difference, and reports the status. Each pod has its own, so that one pod's slow pull or hook delays no other.
// Upstream's counterparts are pkg/kubelet/pod_workers.go and the kubelet's SyncPod.
import { equalJson, findCondition, messageOf, objectKey, type Pod } from '@coracle/api';
import { backoff, childAbort } from '@coracle/client';
import type { PodContext } from '../model/context.ts';
import { allContainers, type Explanation, type MountedClaim } from '../model/pod.ts';
import type { PodState } from '../model/runtime.ts';
import type { Limits } from '../model/runtime-config.ts';
import type { SourceReader } from '../model/sources.ts';
import { podLimits } from '../spec/resources.ts';
import { Wakeup } from '../system/timing.ts';
import { PodVolumes } from '../volumes/pod-volumes.ts';
import { recordResizeEvents, recordStatusEvents } from './act/announce.ts';
import { resizePod } from './act/resize.ts';
import { startContainer, startSandbox } from './act/start.ts';
import { StatusWriter } from './act/status-writer.ts';
import { StepTracker } from './act/step-tracker.ts';
import { purgePod, Stopper } from './act/stop.ts';
import { Supervision } from './act/supervision.ts';
import type { AgentContext } from './context.ts';
import {
  type Allocation,
  allocationFor,
  asAllocated,
  type ResizeRequest,
  reportedAllocation,
} from './decide/allocation.ts';
import { isStarting } from './decide/history.ts';
import { type PodPlan, planPod, runsToRepeat, type Step } from './decide/plan.ts';
import { assessProgress, isAlive } from './decide/progress.ts';
import { RESIZE_KEY } from './decide/resize.ts';
import { podAddress, podStatus } from './decide/status.ts';
import { type Eviction, type PodView, startKey } from './decide/view.ts';
import { OomKills } from './oom-kills.ts';
import { SavedPod } from './saved-pod.ts';

/**
 * Runs one pod, from its admission to the removal of its last file. Each turn observes the runtime,
 * decides the status and the next steps, and begins those steps without waiting for them.
 */
export class PodWorker {
  state: PodState = { sandboxes: [], containers: [] };
  /** The node is shutting down, and nothing of the pod runs any more. */
  isShutDown = false;
  readonly #node: AgentContext;
  readonly #wakeup = new Wakeup();
  /** Aborts when the pod is gone from the API. */
  readonly #exists: AbortController;
  /** Aborts when nothing more is to be started. */
  readonly #running: AbortController;
  readonly #writer: StatusWriter;
  readonly #sources: SourceReader;
  readonly #volumes: PodVolumes;
  readonly #saved: SavedPod | undefined;
  readonly #supervision: Supervision;
  readonly #oomKills: OomKills;
  readonly #steps = new StepTracker(this.#wakeup.notify);
  readonly #stopper = new Stopper();
  readonly #stoppedSandboxes = new Set<string>();
  readonly #failedStarts = new Set<string>();
  readonly #interrupted: Set<string>;
  #allocation: Allocation;
  #podLimits: Limits | undefined;
  #stateIsStale = true;
  #limitsAreStale = false;
  #isEnding = false;
  #hasFailedTurn = false;
  #eviction: Eviction | undefined;
  #stoppingSince: number | undefined;

  /** A pod that comes from a checkpoint stays as it is until `reconnect`. */
  constructor(node: AgentContext, pod: Pod, origin: 'api' | 'checkpoint') {
    this.#node = node;
    this.#exists = childAbort(node.signal);
    this.#running = childAbort(node.signal);
    this.#writer = new StatusWriter({ ...node, signal: this.#exists.signal }, pod);
    this.#sources = node.sources.open(pod.metadata.namespace, () => this.#sourcesChanged(), this.#running.signal);
    this.#volumes = new PodVolumes(node, this.#sources);
    this.#saved = node.checkpoints && new SavedPod(node.checkpoints, pod.metadata.uid, this.#sources, node.log);
    if (this.#saved) this.#saved.sources.isCutOff = origin === 'checkpoint';
    const record = pod.status.startTime ? this.#saved?.read() : undefined;
    if (record) this.#volumes.adopt(record.volumes);
    if (origin === 'api') this.#volumes.invalidate();
    this.#supervision = new Supervision(node, this.#wakeup.notify);
    this.#oomKills = new OomKills(() => node.host.countOomKills(pod.metadata.uid, node.monitor.info.cgroupDriver));
    this.#interrupted = node.shutdown.interruptedRuns(pod.metadata.uid);
    this.#allocation = reportedAllocation(pod);
    if (!findCondition(pod.status.conditions, 'PodResizeInProgress')) this.#podLimits = podLimits(this.pod);
    // An earlier agent began this, and its condition is on the pod already.
    if (pod.status.reason === 'Evicted') this.#eviction = { message: pod.status.message ?? '', underPressure: false };
  }

  /** The pod as the node runs it: with the resources allocated to it, and its latest status. */
  get pod(): Pod {
    return asAllocated(this.#writer.pod, this.#allocation);
  }

  /** Set while the pod's spec asks for other resources than it has, or a refusal is yet to be taken back. */
  get resizeRequest(): ResizeRequest | undefined {
    const wanted = this.#writer.pod;
    const allocated = asAllocated(wanted, this.#allocation);
    return !this.#isEnding && (allocated !== wanted || this.#allocation.pending) ? { wanted, allocated } : undefined;
  }

  /** Grants the request, unless there is a refusal. */
  answerResize({ wanted, allocated }: ResizeRequest, refusal: Explanation | undefined): void {
    const pending = refusal && { ...refusal, generation: wanted.metadata.generation };
    if (pending && equalJson(pending, this.#allocation.pending)) return;
    if (pending || allocated === wanted) this.#allocation = { ...this.#allocation, pending };
    else {
      this.#allocation = allocationFor(wanted);
      this.#steps.failures.delete(RESIZE_KEY);
      this.#volumes.invalidate();
    }
    this.#wakeup.notify();
  }

  /** The pod as the API server is known to hold it. */
  get storedPod(): Pod {
    return this.#writer.stored;
  }

  /** Whether it takes up room on the node. */
  get isActive(): boolean {
    return !this.#exists.signal.aborted && !this.#writer.hasEnded;
  }

  get isEvicted(): boolean {
    return this.#eviction !== undefined;
  }

  get probeCounts() {
    return this.#supervision.probeCounts;
  }

  get claims(): MountedClaim[] {
    return this.#volumes.claims(this.#writer.stored);
  }

  /** What it is in the middle of. A wait for a back-off or a deadline does not count. */
  get unfinished(): string[] {
    const { busy } = this.#steps.view;
    const isSteady = this.#wakeup.isAsleep && !this.#hasFailedTurn;
    const { isIdle, problem } = this.#writer;
    const status = `the write of its status${problem ? ` (${problem})` : ''}`;
    return [...(isSteady ? [] : ['its next turn']), ...busy, ...(isIdle ? [] : [status])];
  }

  /** Reports the status at once, if no other is about to follow. */
  hurry(): void {
    if (this.#wakeup.isAsleep && this.#steps.view.busy.size === 0) this.#writer.flush();
  }

  /** Tries the failed steps once more. A pull keeps its back-off, which shows in the status. */
  retry(): void {
    const failed = [...this.#steps.failures].filter(([, { reason }]) => reason !== 'ErrImagePull');
    if (failed.length === 0) return;
    this.#steps.retryNow(failed.map(([key]) => key));
    this.#wakeup.notify();
  }

  /** What made its steps fail has changed, so their back-offs begin anew. */
  startAfresh(): void {
    this.#steps.startAfresh();
    this.#wakeup.notify();
  }

  /** The first reason stands. */
  evict(eviction: Eviction): void {
    if (this.#eviction) return;
    this.#eviction = eviction;
    this.#wakeup.notify();
  }

  podChanged(pod: Pod, previous: Pod | undefined): void {
    const inputsOf = (each?: Pod) => [
      each?.metadata.labels,
      each?.metadata.annotations,
      each?.spec.ephemeralContainers,
    ];
    if (!equalJson(inputsOf(pod), inputsOf(previous))) this.#volumes.invalidate();
    const imagesOf = (each: Pod) => allContainers(each).map(({ image }) => image);
    if (previous && !equalJson(imagesOf(pod), imagesOf(previous))) this.#steps.startAfresh();
    this.#writer.see(pod);
    this.#wakeup.notify();
  }

  /** The API server's pod replaces the checkpoint's, even if a restore has left it with a lower version. */
  reconnect(pod: Pod): void {
    this.#writer.stored = pod;
    if (this.#saved) this.#saved.sources.isCutOff = false;
    this.#sourcesChanged();
  }

  podDeleted(): void {
    this.#saved?.forget();
    this.#exists.abort();
    this.#wakeup.notify();
  }

  runtimeChanged(): void {
    this.#stateIsStale = true;
    this.#wakeup.notify();
  }

  /** A container that waits for one of these images, which are on the node now, need wait no longer. */
  imagesPresent(isPresent: (name: string) => Promise<boolean>): void {
    const { busy, failures } = this.#steps.view;
    for (const { name, image, imagePullPolicy } of allContainers(this.#writer.stored)) {
      const key = startKey(name);
      const mayBeWaiting = busy.has(key) || failures.get(key)?.reason.startsWith('ErrImage');
      if (!mayBeWaiting || imagePullPolicy === 'Always') continue;
      void isPresent(image).then((present) => {
        if (!present) return;
        this.#steps.retryNow([key]);
        this.#wakeup.notify();
      });
    }
  }

  /** Resolves once the pod is gone from the API and from the node, or after the first turn that `until` accepts. */
  async run(
    admit: () => Promise<Explanation | undefined>,
    until?: (view: PodView, plan: PodPlan) => boolean,
  ): Promise<void> {
    const { log, signal } = this.#node;
    let admission: { rejection?: Explanation } | undefined;
    for (let failures = 0; !signal.aborted; ) {
      try {
        admission ??= { rejection: await admit() };
        const view = await this.#observe(admission.rejection);
        const plan = view.shuttingDown ? await this.#shutDown(view) : this.#decideAndAct(view);
        if (plan.settled && view.gone) return await purgePod(this.#node, view.pod.metadata.uid);
        if (until?.(view, plan)) return;
        failures = 0;
        this.#hasFailedTurn = false;
        await this.#wakeup.wait(signal, plan.wakeAt - Date.now());
      } catch (error) {
        this.#hasFailedTurn = true;
        const level = failures % 30 === 5 ? 'warn' : 'debug';
        log[level]({ pod: objectKey(this.pod.metadata), error: messageOf(error) }, 'cannot attend to a pod; retrying');
        await this.#wakeup.wait(signal, backoff(failures++, 50, 5000));
      }
    }
  }

  /** Ends its watches and probes, and leaves the pod running for another worker to take over. */
  detach(): void {
    this.#running.abort();
    this.#exists.abort();
    this.#supervision.stop();
  }

  async #observe(rejection: Explanation | undefined): Promise<PodView> {
    const { runtime, monitor, settings, shutdown, log } = this.#node;
    for (const { step, error } of this.#steps.collect(Date.now())) {
      if (step.action !== 'mountVolumes' && step.action !== 'releaseVolumes') this.#stateIsStale = true;
      if (step.action === 'resize') this.#limitsAreStale = true;
      // The other steps report their failures as Events.
      const level = /^(stop|remove|release)/.test(step.action) ? 'warn' : 'debug';
      if (error)
        log[level]({ pod: objectKey(this.pod.metadata), step: step.action, error: messageOf(error) }, 'a step failed');
    }
    if (this.#stateIsStale) {
      this.#stateIsStale = false;
      // What is known of a run is reused while its state is the same.
      const containers = this.state.containers.filter((run) => !(this.#limitsAreStale && isAlive(run)));
      const state = await runtime
        .observe(this.#writer.stored.metadata.uid, { ...this.state, containers })
        .catch((error) => {
          this.#stateIsStale = true;
          throw error;
        });
      this.#limitsAreStale = false;
      this.state = this.#oomKills.attribute(this.#writer.stored, this.state, state);
    }
    const { state, pod } = this;
    const steps = this.#steps.view;
    const runs = state.containers.filter((run) => !isStarting(run, steps));
    await this.#supervision.follow(pod, runs, podAddress(pod, state, settings.ip));
    return {
      ...steps,
      pod: this.pod,
      allocation: this.#allocation,
      podLimits: this.#podLimits,
      state,
      rejection,
      eviction: this.#eviction,
      now: Date.now(),
      crashBackOff: settings.crashBackOff,
      gone: this.#exists.signal.aborted,
      isEnding: this.#isEnding,
      shuttingDown: shutdown.hasBegun,
      interrupted: this.#interrupted,
      networkReady: monitor.info.networkProblem === undefined,
      health: this.#supervision.health,
      terminationMessages: this.#supervision.terminationMessages,
      volumes: this.#volumes.view,
      failedStarts: this.#failedStarts,
      failedProbes: this.#supervision.failedProbes,
      preStopped: this.#stopper.preStopped,
      stoppedSandboxes: this.#stoppedSandboxes,
    };
  }

  #decideAndAct(view: PodView): PodPlan {
    const { events, settings, monitor, signal } = this.#node;
    // An agent that is stopping looks to its workers as if every pod were gone.
    signal.throwIfAborted();
    const progress = assessProgress(view);
    const plan = planPod(view, progress);
    const { name: runtimeName, features } = monitor.info;
    const status = podStatus(view, progress, { ip: settings.ip, runtimeName, ...features });

    recordStatusEvents(events, view.pod, status);
    if (!progress.ending) recordResizeEvents(events, view.pod, status);
    this.#writer.offer(status, plan.settled);
    this.#save(view);
    this.#isEnding = progress.ending !== undefined;
    if (this.#isEnding) this.#beginToStop(view.now);
    this.#begin(plan.steps, view.allocation);
    return plan;
  }

  /** From its first container until its volumes are released, which removes the checkpoint too. */
  #save({ state, volumes, busy, failures }: PodView): void {
    const isReleasing = busy.has('release') || failures.has('release');
    if (state.containers.length === 0 || volumes.state !== 'mounted' || isReleasing || this.#exists.signal.aborted)
      return;
    this.#saved?.save({ pod: this.#writer.pod, volumes: this.#volumes.paths }, this.#running.signal);
  }

  /** Stops the containers and leaves the status as it is, so that no controller replaces the pod. */
  async #shutDown(view: PodView): Promise<PodPlan> {
    const { shutdown, log, signal } = this.#node;
    const progress = assessProgress(view);
    const runIds = runsToRepeat(view, progress);
    if (runIds.length > 0) {
      for (const id of runIds) this.#interrupted.add(id);
      // A full disk is no reason to deny the containers their signal.
      await shutdown.recordInterrupted(view.pod.metadata.uid, runIds).catch((error) => {
        log.warn({ pod: objectKey(view.pod.metadata), error: messageOf(error) }, 'cannot record an interruption');
      });
    }
    signal.throwIfAborted();
    const plan = planPod(view, progress);
    this.#beginToStop(view.now);
    this.#begin(plan.steps, view.allocation);
    this.isShutDown = !view.starting && !progress.containers.some(({ latest }) => isAlive(latest));
    return plan;
  }

  #beginToStop(now: number): void {
    this.#stoppingSince ??= now;
    this.#running.abort();
  }

  #begin(steps: readonly Step[], allocation: Allocation): void {
    if (steps.length === 0) return;
    const context = {
      node: this.#node,
      pod: asAllocated(this.#writer.pod, allocation),
      sources: this.#saved?.sources ?? this.#sources,
      volumes: this.#volumes,
      failedStarts: this.#failedStarts,
      running: this.#running.signal,
    };
    for (const step of steps) this.#steps.begin(step, this.#perform(step, context));
  }

  async #perform(step: Step, context: PodContext): Promise<void> {
    const { runtime, host } = this.#node;
    switch (step.action) {
      case 'mountVolumes':
        return this.#volumes.mount(context.pod, context.running);
      case 'releaseVolumes':
        return this.#volumes.release(context.pod);
      case 'runSandbox':
        await startSandbox(context, step.attempt);
        this.#podLimits = podLimits(context.pod);
        return;
      case 'resize':
        return this.#resize(step, context);
      case 'stopSandbox':
        await runtime.stopSandbox(step.id);
        return void this.#stoppedSandboxes.add(step.id);
      case 'removeSandbox':
        return runtime.removeSandbox(step.id);
      case 'start':
        return startContainer(context, step);
      case 'preStop':
      case 'stop':
        return this.#stopper.stop(
          context,
          step,
          this.#stoppingSince ?? Date.now(),
          this.#supervision.stopLivenessAndStartup(step.run.id),
        );
      case 'remove':
        this.#failedStarts.delete(step.run.id);
        // The run that takes an interrupted one's place continues its log.
        if (!this.#interrupted.has(step.run.id)) await host.removeRun(context.pod.metadata.uid, step.run);
        return runtime.removeContainer(step.run.id);
    }
  }

  async #resize(step: Extract<Step, { action: 'resize' }>, context: PodContext): Promise<void> {
    const { resources } = this.#allocation;
    await resizePod(context, step, (limits) => {
      this.#podLimits = limits;
    }).catch((error) => {
      // The failure of a resize that another has overtaken says nothing of that one.
      if (this.#allocation.resources === resources) throw error;
    });
  }

  #sourcesChanged(): void {
    this.#saved?.sourcesChanged();
    this.#volumes.invalidate();
    this.#steps.retryNow();
    this.#wakeup.notify();
  }
}
