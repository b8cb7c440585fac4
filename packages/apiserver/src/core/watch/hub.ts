import type { CachedChange } from '../storage/cache/history.ts';
import { Rounds, type Sleeper } from './rounds.ts';

export interface Subscriber extends Sleeper {
  /** Queues the change, which is sent once the subscriber is woken. */
  push(change: CachedChange): void;
}

/** The narrowest fact that is true of every object that a watcher cares about. */
export interface Interest {
  readonly by: 'node' | 'name' | 'namespace' | 'everything';
  readonly value: string;
}

/** The watchers of one collection, indexed so that a change is offered only to those whom it may concern. */
export class Hub {
  readonly #rounds = new Rounds();
  readonly #indexes = {
    node: new Map<string, Set<Subscriber>>(),
    name: new Map<string, Set<Subscriber>>(),
    namespace: new Map<string, Set<Subscriber>>(),
    everything: new Map<string, Set<Subscriber>>(),
  };

  /** Returns the function that removes it. */
  add(subscriber: Subscriber, interest: Interest): () => void {
    const index = this.#indexes[interest.by];
    const subscribers = index.get(interest.value) ?? new Set();
    index.set(interest.value, subscribers.add(subscriber));
    return () => {
      subscribers.delete(subscriber);
      if (subscribers.size === 0) index.delete(interest.value);
    };
  }

  offer(change: CachedChange): void {
    const { node, name, namespace, everything } = this.#indexes;
    const { entry, previous } = change;
    const offerTo = (subscribers: Set<Subscriber> | undefined, { isNode = false } = {}) => {
      for (const subscriber of subscribers ?? []) {
        subscriber.push(change);
        // Each node hears of other pods, so nodes would gain nothing from waiting for one another.
        if (isNode) subscriber.wake();
        else this.#rounds.add(subscriber);
      }
    };
    offerTo(everything.get(''));
    if (namespace.size > 0) offerTo(namespace.get(entry.namespace));
    if (name.size > 0) offerTo(name.get(entry.name));
    if (node.size === 0) return;
    const before = previous?.nodeName;
    const after = change.type === 'DELETED' ? before : entry.nodeName;
    if (after !== undefined) offerTo(node.get(after), { isNode: true });
    if (before !== undefined && before !== after) offerTo(node.get(before), { isNode: true });
  }
}
