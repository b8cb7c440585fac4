import { controllerOf, type Event, type KubeObject } from '@coracle/api';
import type { Steps } from '@coracle/schema';
import type { Recorded } from './history.ts';
import { changedPaths, decode } from './summary.ts';

export interface Link {
  readonly change: Recorded;
  readonly parent?: Link;
  readonly isInferred?: boolean;
}

export interface Chain {
  /** The oldest first. */
  readonly links: readonly Link[];
  readonly isTruncated: boolean;
}

export type Subject = Pick<Recorded, 'collection' | 'namespace' | 'name'>;

const MAX_LINKS = 500;
const MAX_ANCESTORS = 50;

/** These only repeat a write that is in the trace already. */
const ECHOES = /^(Scheduled|FailedScheduling|SuccessfulCreate|SuccessfulDelete|ScalingReplicaSet|Created)$/;

const keyOf = ({ collection, namespace, name }: Subject) => `${collection}/${namespace}/${name}`;
const causeOf = ({ origin: { cause } }: Recorded) => Number(cause.slice(cause.indexOf('@') + 1));

/** Whether the writer is one of the cluster's own components. */
export const isComponent = (user: string): boolean =>
  /^system:(kube-|apiserver$|node:|serviceaccount:kube-system:)/.test(user);

/** The latest change that somebody asked of the subject, with what led to it and all that followed from it. */
export function* followChain(history: readonly Recorded[], subject: Subject): Steps<Chain> {
  const own = history.filter((change) => change.name === subject.name && keyOf(change) === keyOf(subject));
  const byVersion = new Map(history.map((change) => [change.version, change]));
  const isReaction = (change: Recorded) =>
    ancestorsOf(change, byVersion).some((each) => keyOf(each) === keyOf(subject));
  let asked: Recorded | undefined;
  for (let at = own.length - 1; at >= 0 && !asked; at--) {
    const change = own[at];
    if (change && !isReaction(change) && isIntent(change)) asked = change;
    yield;
  }
  const start = asked ?? own[0];
  if (!start) return { links: [], isTruncated: false };

  const links: Link[] = [];
  for (const change of [...ancestorsOf(start, byVersion), start]) links.push({ change, parent: links.at(-1) });
  const followers = new Followers(links.at(-1) ?? { change: start });
  for (const change of history.slice(history.indexOf(start) + 1)) {
    yield;
    const link = followers.admit(change);
    if (link && links.push(link) > MAX_LINKS) return { links: links.slice(0, MAX_LINKS), isTruncated: true };
  }
  return { links, isTruncated: !asked };
}

/** The oldest first. A cause is a client's claim, so one that is not older than its effect is ignored. */
function ancestorsOf(change: Recorded, byVersion: ReadonlyMap<number, Recorded>): Recorded[] {
  const ancestors: Recorded[] = [];
  for (let child = change; ancestors.length < MAX_ANCESTORS; ) {
    const parent = byVersion.get(causeOf(child));
    if (!parent || parent.version >= child.version) break;
    ancestors.unshift(parent);
    child = parent;
  }
  return ancestors;
}

/** It changes what is wanted, as opposed to reporting what is. */
function isIntent(change: Recorded): boolean {
  const [before, after] = [decode(change.before), decode(change.after)];
  if (change.type === 'DELETED') return !before?.metadata.deletionTimestamp;
  if (!before || !after) return true;
  if (before.metadata.deletionTimestamp !== after.metadata.deletionTimestamp) return true;
  if (isComponent(change.origin.writer)) return before.metadata.generation !== after.metadata.generation;
  return changedPaths(before, after).some((path) => !path.startsWith('status'));
}

/** Decides, for each later change in turn, whether it follows from the start. */
class Followers {
  readonly #start: number;
  /** A Service's endpoints fill because of pods, and are its story all the same. */
  readonly #isService: boolean;
  readonly #byVersion = new Map<number, Link>();
  /** The last link of each object whose every change is part of the story: the subject, and what was made for it. */
  readonly #byObject = new Map<string, Link>();
  readonly #byUid = new Map<string, Link>();

  constructor(start: Link) {
    this.#start = start.change.version;
    this.#isService = start.change.collection === 'services';
    this.#remember(start, true);
  }

  admit(change: Recorded): Link | undefined {
    if (change.collection === 'events') return this.#linkEvent(change);
    const parent = this.#byVersion.get(causeOf(change));
    const link = parent ? { change, parent } : this.#infer(change);
    if (link) this.#remember(link, this.#isService || change.type === 'ADDED' || this.#byObject.has(keyOf(change)));
    else if (!isComponent(change.origin.writer) && this.#byObject.has(keyOf(change))) this.#release(change);
    return link;
  }

  /** A writer may name no cause, or an older one if its queue had merged two wake-ups. */
  #infer(change: Recorded): Link | undefined {
    if (causeOf(change) > this.#start && !this.#isService) return undefined;
    let parent = this.#byObject.get(keyOf(change));
    if (change.type === 'ADDED') {
      const object = decode(change.after);
      parent = this.#byUid.get((object && controllerOf(object)?.uid) ?? '');
    } else if (parent && !isComponent(change.origin.writer) && isIntent(change)) {
      return undefined;
    }
    return parent && { change, parent, isInferred: true };
  }

  #linkEvent(change: Recorded): Link | undefined {
    const event = decode<Event>(change.after);
    if (!event || ECHOES.test(event.reason ?? '')) return undefined;
    const { uid = '', resourceVersion } = event.involvedObject;
    const parent = this.#byUid.has(uid)
      ? (this.#byVersion.get(Number(resourceVersion)) ?? this.#byUid.get(uid))
      : undefined;
    return parent && { change, parent };
  }

  #remember(link: Link, isFollowed: boolean): void {
    this.#byVersion.set(link.change.version, link);
    if (!isFollowed) return;
    this.#byObject.set(keyOf(link.change), link);
    const object = decode<KubeObject>(link.change.after);
    if (object) this.#byUid.set(object.metadata.uid, link);
  }

  /** Somebody else has since asked something of this object, and what follows is their story. */
  #release(change: Recorded): void {
    this.#byObject.delete(keyOf(change));
    this.#byUid.delete(decode(change.after)?.metadata.uid ?? '');
  }
}
