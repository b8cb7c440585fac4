import {
  ApiError,
  equalJson,
  hasReached,
  isConditionTrue,
  isConflict,
  isDeleting,
  isNotFound,
  isPodTerminal,
  messageOf,
  type Pod,
  type PodStatus,
  Pods,
} from '@coracle/api';
import { backoff, causeOf, pause } from '@coracle/client';
import { Wakeup } from '../../system/timing.ts';
import type { AgentContext } from '../context.ts';
import { withStatus } from '../decide/status.ts';

/**
 * A pod on its way up passes several states within moments, and each write of one takes the processor from its start.
 * So they wait for a successor, the longer the less they tell.
 */
function delayOf(status: PodStatus, stored: PodStatus): number {
  const reasons = status.containerStatuses?.map(({ state }) => state?.waiting?.reason);
  if (status.phase === 'Pending' && reasons?.every((reason) => reason === 'ContainerCreating')) {
    return stored.containerStatuses ? 3000 : 1000;
  }
  if (status.phase === 'Pending') return 150;
  const isNearlyUp = status.phase === 'Running' && stored.phase === 'Pending';
  return isNearlyUp && !isConditionTrue(status.conditions, 'Ready') ? 500 : 0;
}

type WriterContext = Pick<AgentContext, 'client' | 'log' | 'signal' | 'rush'>;

const isTooLarge = (error: unknown) => error instanceof ApiError && error.code === 413;

/** Brings one pod's status to the API server, in the background and for as long as it takes. */
export class StatusWriter {
  /** The newest version of the pod that the API server is known to hold. */
  stored: Pod;
  /** Why the last write failed, if it did. */
  problem: string | undefined;
  #own: PodStatus | undefined;
  #settled = false;
  #deleted = false;
  #dueAt = Number.POSITIVE_INFINITY;
  /** The last write, so that a server that stores a status in its own way is not told the same again. */
  #written: { status: PodStatus; version: string } | undefined;
  readonly #environment: WriterContext;
  readonly #wakeup = new Wakeup();

  constructor(environment: WriterContext, pod: Pod) {
    this.#environment = environment;
    this.stored = pod;
    void this.#run();
  }

  /** The pod as it will be once the status is written. */
  get pod(): Pod {
    return this.#own ? withStatus(this.stored, this.#own) : this.stored;
  }

  get hasEnded(): boolean {
    return isPodTerminal(this.stored) || this.#own?.phase === 'Succeeded' || this.#own?.phase === 'Failed';
  }

  get isIdle(): boolean {
    return this.#environment.signal.aborted || (this.#wakeup.isAsleep && this.#dueAt === Number.POSITIVE_INFINITY);
  }

  /** Writes a status that is waiting for a successor. */
  flush(): void {
    if (this.#dueAt === Number.POSITIVE_INFINITY) return;
    this.#dueAt = 0;
    this.#wakeup.notify();
  }

  /** The informer can be behind the answer to a write. */
  see(pod: Pod): void {
    if (!hasReached(this.stored.metadata.resourceVersion, pod)) this.stored = pod;
  }

  /** A pod that is being deleted is removed from the API once it has `settled` and its last status is written. */
  offer(status: PodStatus, settled: boolean): void {
    this.#own = status;
    this.#settled = settled;
    this.#dueAt = Math.min(this.#dueAt, Date.now() + (settled ? 0 : delayOf(status, this.stored.status)));
    this.#wakeup.notify();
  }

  async #run(): Promise<void> {
    const { log, signal, rush } = this.#environment;
    for (let failures = 0; !signal.aborted; ) {
      if (this.#dueAt > Date.now()) {
        await this.#wakeup.wait(signal, this.#dueAt - Date.now());
        continue;
      }
      // No Service sends to a pod that is still Pending, so no traffic goes astray meanwhile.
      if (rush && this.stored.status.phase === 'Pending') await rush.lull();
      this.#dueAt = Number.POSITIVE_INFINITY;
      try {
        await this.#write();
        failures = 0;
        this.problem = undefined;
      } catch (error) {
        if (isNotFound(error) || signal.aborted) continue;
        this.problem = messageOf(error);
        const level = failures % 30 === 3 ? 'warn' : 'debug';
        log[level](
          { pod: this.stored.metadata.name, error: messageOf(error) },
          "cannot write a pod's status; retrying",
        );
        await pause(backoff(failures++, 10, 2000), signal);
        this.#dueAt = 0;
      }
    }
  }

  async #write(): Promise<void> {
    const { stored, pod } = this;
    const [own, isOver] = [this.#own, this.#settled && isDeleting(stored)];
    const client = this.#environment.client.with({
      cause: causeOf(stored),
      timeoutMs: 10_000,
      omitManagedFields: true,
    });
    const isWritten =
      this.#written?.version === stored.metadata.resourceVersion && equalJson(this.#written.status, own);
    try {
      if (own && !isWritten && !equalJson(pod.status, stored.status)) {
        const answer = await client.updateStatus(Pods, pod).catch((error) => {
          // A pod that has no room for its status must still be able to go.
          if (isOver && isTooLarge(error)) return stored;
          throw error;
        });
        answer.metadata.managedFields = undefined;
        this.#written = { status: own, version: answer.metadata.resourceVersion };
        this.see(answer);
      }
      if (isOver && !this.#deleted) {
        await client.delete(Pods, stored.metadata, { gracePeriodSeconds: 0 });
        this.#deleted = true;
      }
    } catch (error) {
      // The informer will bring the change that came in between, or the news that a namesake took the pod's place.
      if (!isConflict(error)) throw error;
      if (this.stored !== stored) this.#dueAt = 0;
    }
  }
}
