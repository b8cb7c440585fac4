import {
  ApiError,
  BoundedMap,
  type Draft,
  type Event,
  Events,
  isAlreadyExists,
  isNotFound,
  type KubeObject,
  messageOf,
  timestamp,
} from '@coracle/api';
import { trackActivity } from '../activity.ts';
import type { Connection } from '../config/connection.ts';
import { Semaphore } from '../http/semaphore.ts';
import { Reported } from '../log.ts';
import type { Client } from '../rest/client.ts';
import type { Environment } from './environment.ts';
import { WorkQueue } from './work-queue.ts';

/** What an Event is about. Any stored object will do. */
export type EventSubject = Pick<KubeObject, 'apiVersion' | 'kind'> & {
  metadata: { name: string; namespace?: string; uid?: string; resourceVersion?: string };
};

interface Series {
  event: Draft<Event> & { metadata: { name: string; namespace: string }; count: number };
  stored: boolean;
  lastSent: number;
}

const MAX_REMEMBERED = 4096;
const MAX_MESSAGE_LENGTH = 1024;
const MIN_REPEAT_MS = 1000;
const LULL_MS = 100;

const seatsFor = ({ requestsAtOnce = 0 }: Connection, share: number) => Math.max(4, requestsAtOnce * share);

/** However many recorders a client has, and however slow their writes are, they leave it room for other requests. */
const sharedSeats = new WeakMap<Connection, Semaphore>();

/**
 * Writes the Events that `kubectl describe` shows, in the background. A repeat raises the first one's count,
 * at most once a second. Events are best effort: past 4,096 unsent ones, the oldest are dropped.
 */
export class EventRecorder {
  readonly #client: Client;
  readonly #source: { component: string; host?: string };
  readonly #series = new BoundedMap<string, Series>(MAX_REMEMBERED, (key) => this.#queue.withdraw(key));
  readonly #queue: WorkQueue;
  readonly #seats: Semaphore;
  readonly #reported = new Reported();
  #lastStamp = 0n;
  #recordedAt = 0;

  constructor(
    environment: Pick<Environment, 'client' | 'log' | 'signal'>,
    source: { component: string; host?: string },
  ) {
    this.#client = environment.client.with({ signal: environment.signal, omitManagedFields: true });
    this.#source = source;
    const { connection } = environment.client;
    this.#seats = sharedSeats.get(connection) ?? new Semaphore(seatsFor(connection, 0.75));
    sharedSeats.set(connection, this.#seats);
    const isInBurst = () => performance.now() - this.#recordedAt < LULL_MS;
    this.#queue = new WorkQueue({
      name: 'events',
      signal: environment.signal,
      isDelayOptional: true,
      // During a burst, too few to hold up the work that they tell of. After it, enough to catch up soon.
      get concurrency() {
        return seatsFor(connection, isInBurst() ? 0.25 : 0.75);
      },
      work: (key) => this.#send(key),
      onError: (error, key, failures) => {
        const hopeless = (error instanceof ApiError && error.code < 500) || failures > 15;
        if (hopeless) this.#series.delete(key);
        const isNews =
          hopeless && !this.#client.quiet && this.#reported.isNew(error instanceof ApiError ? error.reason : '');
        environment.log[isNews ? 'warn' : 'debug'](
          { error: messageOf(error) },
          hopeless ? 'dropped an Event' : 'will retry an Event',
        );
      },
    });
    trackActivity(environment.signal, { forget: () => this.#series.clear() });
  }

  /** `fieldPath` narrows it to a part, such as `spec.containers{web}`. */
  normal(subject: EventSubject, reason: string, message: string, fieldPath?: string): void {
    this.#record('Normal', subject, reason, message, fieldPath);
  }

  warning(subject: EventSubject, reason: string, message: string, fieldPath?: string): void {
    this.#record('Warning', subject, reason, message, fieldPath);
  }

  #record(type: string, subject: EventSubject, reason: string, text: string, fieldPath: string | undefined): void {
    const { name, namespace, uid, resourceVersion } = subject.metadata;
    const message = text.slice(0, MAX_MESSAGE_LENGTH);
    const key = [uid, namespace, name, fieldPath, type, reason, message].join('\n');
    const now = timestamp();
    const series = this.#series.get(key) ?? {
      stored: false,
      lastSent: 0,
      event: {
        metadata: { name: this.#newName(name), namespace: namespace ?? 'default' },
        involvedObject: {
          apiVersion: subject.apiVersion,
          kind: subject.kind,
          name,
          namespace,
          uid,
          resourceVersion,
          fieldPath,
        },
        type,
        reason,
        message,
        source: this.#source,
        reportingComponent: this.#source.component,
        reportingInstance: this.#source.host,
        firstTimestamp: now,
        count: 0,
      },
    };
    this.#recordedAt = performance.now();
    series.event.count++;
    series.event.lastTimestamp = now;

    this.#series.delete(key);
    this.#series.set(key, series);

    const wait = series.lastSent + MIN_REPEAT_MS - Date.now();
    if (wait > 0) this.#queue.addAfter(key, wait);
    else this.whenDue(type, () => this.#queue.add(key));
  }

  /** @internal Lets a recorder gather Events, which keep their times and their order. */
  protected whenDue(_type: string, send: () => void): void {
    send();
  }

  /** Names sort in the order of recording, which `kubectl describe` relies on within one second. */
  #newName(subject: string): string {
    const now = BigInt(Date.now()) * 1_000_000n + BigInt(Math.floor(Math.random() * 500_000));
    this.#lastStamp = now > this.#lastStamp ? now : this.#lastStamp + 1n;
    const stem = subject.toLowerCase().slice(0, 230);
    return `${/^[a-z0-9][a-z0-9.-]*$/.test(stem) ? stem.replace(/[.-]+$/, '') : 'object'}.${this.#lastStamp.toString(16)}`;
  }

  async #send(key: string): Promise<void> {
    const series = this.#series.get(key);
    if (!series) return;
    const release = await this.#seats.take();
    const { metadata, count, lastTimestamp } = series.event;
    series.lastSent = Date.now();
    try {
      if (series.stored) await this.#client.patch(Events, metadata, { count, lastTimestamp });
      else await this.#client.create(Events, series.event);
      series.stored = true;
    } catch (error) {
      // It has expired since, or an attempt that went unanswered did create it.
      if (!(series.stored ? isNotFound(error) : isAlreadyExists(error))) throw error;
      series.stored = !series.stored;
      this.#queue.add(key);
    } finally {
      release();
    }
  }
}
