import { EventEmitter, once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '@coracle/api';
import { causeOf, type Environment, EventRecorder } from '@coracle/client';
import type { Actor } from './act/actor.ts';
import { bind } from './act/bind.ts';
import { PlacementReporter } from './act/placements.ts';
import { wait } from './act/wait.ts';
import { decide } from './decide/decide.ts';
import { observe } from './observe.ts';
import type { Candidate } from './plugins/plugin.ts';
import { PodQueue } from './queue.ts';

/** Pods whose writes are unanswered. Beyond this many the rest stay in the queue, where priority still counts. */
const mostInFlight = 128;

/** After deciding for this many milliseconds, the loop lets watch events and answers in. */
const timeSlice = 5;

const timeLimitMs = 1000;

/**
 * Decides for one pod at a time. A decision enters the state at once and is written in the background, so the next
 * pod never waits for the API server and never gets the same room.
 */
export async function runScheduler(environment: Environment, name: string, onReady: () => void): Promise<void> {
  const { signal, log } = environment;
  const bell = new EventEmitter();
  const ring = () => bell.emit('ring');
  signal.addEventListener('abort', ring);
  const state = await observe(environment, name, new PodQueue(ring));
  const events = new EventRecorder(environment, { component: name });
  const placements = new PlacementReporter(environment);
  const inFlight = new Map<string, Promise<void>>();
  const everyActor: Actor = { ...environment, ...state, events, placements, earlierWrites: undefined };
  let offset = 0;
  onReady();

  async function attempt(candidate: Candidate, earlierWrites: Promise<void> | undefined): Promise<void> {
    const client = environment.client.with({ cause: causeOf(candidate.pod), signal });
    const actor: Actor = { ...everyActor, client, earlierWrites };
    try {
      // The stride is prime, so that the search starts at every node in turn.
      offset = (offset + 101) % Number.MAX_SAFE_INTEGER;
      const decision = decide(candidate, state.cluster, { nominations: state.nominations, offset, timeLimitMs });
      state.queue.charge(candidate.tenant.uid, state.cluster.stopwatch.elapsedMs);
      await (decision.action === 'bind' ? bind(actor, candidate, decision) : wait(actor, candidate, decision));
    } catch (error) {
      const { namespace, name, uid } = candidate.pod.metadata;
      if (!signal.aborted) log.warn({ namespace, pod: name, error: messageOf(error) }, 'will try a pod again');
      state.queue.retry(uid);
    }
  }

  for (let sliceEnd = 0; !signal.aborted; ) {
    const candidate = inFlight.size < mostInFlight ? state.queue.take() : undefined;
    if (!candidate) {
      await once(bell, 'ring');
      continue;
    }
    const { uid } = candidate.tenant;
    const writes: Promise<void> = attempt(candidate, inFlight.get(uid)).then(() => {
      if (inFlight.get(uid) === writes) inFlight.delete(uid);
      ring();
    });
    inFlight.set(uid, writes);
    if (performance.now() < sliceEnd) continue;
    await nextTurn();
    sliceEnd = performance.now() + timeSlice;
  }
}
