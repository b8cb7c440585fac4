// A controller makes what exists match what an object's spec asks for. It is told which object to look at, and never
// what happened to it: `reconcile` reads the present state and takes the next step. So a missed event, a repeated one
// and a restart all end in the same place.
// Upstream's counterparts are Controller and Reconciler in sigs.k8s.io/controller-runtime.
import { busyStarting } from '../activity.ts';
import { Informer } from '../informers/informer.ts';
import type { Client } from '../rest/client.ts';
import type { Write } from '../rest/requests.ts';
import { untilAborted } from '../waiting.ts';
import type { Environment } from './environment.ts';
import { logFailure } from './failures.ts';
import { awaitOwnWrites } from './own-writes.ts';
import type { Trigger } from './triggers.ts';
import { WorkQueue } from './work-queue.ts';

/** What `runController` runs: what wakes a key, and what to do about one. */
export interface Controller {
  name: string;
  triggers: Trigger[];
  /** How many keys may be reconciled at once. By default 8. */
  concurrency?: number;
  /** Moves the world one step toward what the object at `key` asks for. If it throws, it is retried with back-off. */
  reconcile(key: string, turn: Turn): Promise<void>;
}

/** What one call of `reconcile` is given. */
export interface Turn {
  /** Write through this client: it names the change that woke the key, and the next turn sees its writes. */
  client: Client;
  signal: AbortSignal;
  /** Asks for another turn at the latest after this long, for what time alone will change. */
  requeueAfter(milliseconds: number): void;
}

/** Runs until the environment's signal aborts. The first turn waits until every trigger's informer is synced. */
export async function runController(environment: Environment, controller: Controller): Promise<void> {
  const { client, log, signal } = environment;
  checkController(controller);
  /** Versions that this controller wrote, whose echo is about to wake a key again. */
  const echoes = new Set<string>();

  const queue: WorkQueue = new WorkQueue({
    name: controller.name,
    concurrency: controller.concurrency,
    signal,
    async work(key, causes) {
      // Someone else's change explains a write better than the echo of the last one.
      const cause = causes.find((each) => !echoes.has(each)) ?? causes[0];
      const writes: Write[] = [];
      const complain = () =>
        log.warn({ controller: controller.name, key }, 'a turn has run for a minute, and holds up its key');
      const watchdog = client.quiet ? undefined : setTimeout(complain, LONG_TURN_MS).unref();
      try {
        await controller.reconcile(key, {
          client: client.with({ cause, signal, onWrite: (write) => writes.push(write) }),
          signal,
          requeueAfter(milliseconds) {
            // A timer would take it for 1 ms, and the key would never rest.
            if (Number.isNaN(Number(milliseconds)))
              throw new TypeError(`requeueAfter needs milliseconds, not ${milliseconds}`);
            queue.addAfter(key, milliseconds, cause);
          },
        });
      } finally {
        clearTimeout(watchdog);
        if (writes.length > 0) remember(echoes, await awaitOwnWrites(writes, environment));
      }
    },
    onError: (error, key, failures) => logFailure(environment, { controller: controller.name, key }, error, failures),
  });

  const synced = Promise.all(controller.triggers.map((trigger) => trigger.synced));
  await busyStarting(controller.name, synced, signal);
  const subscriptions = controller.triggers.map((trigger) => trigger.subscribe((key, cause) => queue.add(key, cause)));
  await untilAborted(signal);
  for (const unsubscribe of subscriptions) unsubscribe();
}

const LONG_TURN_MS = 60_000;

/** With either mistake, the controller would run and do nothing. */
function checkController({ name, concurrency = 1, triggers }: Controller): void {
  if (!(concurrency >= 1))
    throw new RangeError(`the controller ${name} needs a concurrency of at least 1, not ${concurrency}`);
  if (triggers.some((trigger) => trigger instanceof Informer))
    throw new TypeError(`the controller ${name} has an informer among its triggers: write onChange(informer)`);
}

const MAX_ECHOES = 1024;

function remember(echoes: Set<string>, written: Set<string>): void {
  for (const version of written) echoes.add(version);
  for (const oldest of echoes) {
    if (echoes.size <= MAX_ECHOES) break;
    echoes.delete(oldest);
  }
}
