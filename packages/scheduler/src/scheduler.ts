// A new pod has no node. The scheduler chooses one and records the choice, which is called binding the pod. It starts
// nothing: the agent of that node sees the binding and runs the pod. The choice is made in one place because it needs a
// view of every node, and because two pods must not be given the same room.
//
// Each pod is taken from the queue (queue.ts), has a node chosen for it (decide/), and is bound or told why it must
// wait (act/). Upstream: kube-scheduler, in pkg/scheduler/schedule_one.go. To see it at work, read
// test/transcripts/scheduler.
import { EventEmitter, once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '@coracle/api';
import { causeOf, type Environment, EventRecorder, trackActivity } from '@coracle/client';
import { bind } from './act/bind.ts';
import type { AttemptContext } from './act/context.ts';
import { PlacementReporter } from './act/placements.ts';
import { wait } from './act/wait.ts';
import { decide } from './decide/decide.ts';
import { observe } from './observe.ts';
import type { PendingPod } from './plugins/plugin.ts';
import { PodQueue } from './queue.ts';

/** Pods whose writes are unanswered. Beyond this many the rest stay in the queue, where priority still counts. */
const MAX_IN_FLIGHT = 128;

/** After deciding for this many milliseconds, the loop lets watch events and answers in. */
const TIME_SLICE_MS = 5;

const DECISION_LIMIT_MS = 1000;

/**
 * Decides for one pod at a time. A decision enters the state at once and is written in the background, so the next
 * pod never waits for the API server and never gets the same room.
 */
export async function runScheduler(environment: Environment, name: string, onReady: () => void): Promise<void> {
  const { signal, log } = environment;
  const wakeUps = new EventEmitter();
  const wake = () => wakeUps.emit('wake');
  signal.addEventListener('abort', wake);
  const state = await observe(environment, name, new PodQueue(wake));
  const events = new EventRecorder(environment, { component: name });
  const placements = new PlacementReporter(environment);
  const inFlight = new Map<string, Promise<void>>();
  const shared: AttemptContext = { ...environment, ...state, events, placements, earlierWrites: undefined };
  let offset = 0;
  trackActivity(signal, state.queue.activity);
  trackActivity(signal, {
    unfinished: () => (inFlight.size > 0 ? [`${inFlight.size} decisions are being written`] : []),
    hurry: () => void placements.flush(),
  });
  onReady();

  async function attempt(pending: PendingPod, earlierWrites: Promise<void> | undefined): Promise<void> {
    const client = environment.client.with({ cause: causeOf(pending.pod), signal });
    const context: AttemptContext = { ...shared, client, earlierWrites };
    try {
      // The stride is prime, so that the search starts at every node in turn.
      offset = (offset + 101) % Number.MAX_SAFE_INTEGER;
      const options = { nominations: state.nominations, offset, timeLimitMs: DECISION_LIMIT_MS };
      const decision = decide(pending, state.cluster, options);
      state.queue.charge(pending.podInfo.uid, state.cluster.stopwatch.elapsedMs);
      await (decision.action === 'bind' ? bind(context, pending, decision) : wait(context, pending, decision));
    } catch (error) {
      const { namespace, name, uid } = pending.pod.metadata;
      if (!signal.aborted) log.warn({ namespace, pod: name, error: messageOf(error) }, 'will try a pod again');
      state.queue.retry(uid, error);
    }
  }

  for (let sliceEnd = 0; !signal.aborted; ) {
    const pending = inFlight.size < MAX_IN_FLIGHT ? state.queue.take() : undefined;
    if (!pending) {
      await once(wakeUps, 'wake');
      continue;
    }
    const { uid } = pending.podInfo;
    const writes: Promise<void> = attempt(pending, inFlight.get(uid)).then(() => {
      if (inFlight.get(uid) === writes) inFlight.delete(uid);
      wake();
    });
    inFlight.set(uid, writes);
    if (performance.now() < sliceEnd) continue;
    await nextTurn();
    sliceEnd = performance.now() + TIME_SLICE_MS;
  }
}
