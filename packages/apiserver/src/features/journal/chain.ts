import { controllerOf, type Event, isStatusPath, type KubeObject } from '@coracle/api';
import type { Steps } from '@coracle/schema';
import { differences } from './fields.ts';
import type { Recorded } from './history.ts';
import { decode } from './summary.ts';

export interface Link {
  readonly change: Recorded;
  readonly parent?: Link;
  readonly isInferred?: boolean;
}

export interface Chain {
  /** The oldest first. */
  readonly links: readonly Link[];
  readonly isTruncated: boolean;
  /** What somebody asked of the subject before a component, such as an autoscaler, made the latest change. */
  readonly earlierRequest?: Recorded;
}

export type Subject = Pick<Recorded, 'collection' | 'namespace' | 'name'>;

const MAX_LINKS = 500;
const MAX_ANCESTORS = 50;

/** These only repeat a write that is in the trace already. */
const ECHOES = /^(Scheduled|FailedScheduling|SuccessfulCreate|SuccessfulDelete|ScalingReplicaSet|Created)$/;

const keyOf = ({ collection, namespace, name }: Subject) => `${collection}/${namespace}/${name}`;
export const causeOf = ({ origin: { cause } }: Recorded) => Number(cause.slice(cause.indexOf('@') + 1));

/** Whether the writer is one of the cluster's own components. */
export const isComponent = (user: string): boolean =>
  /^system:(kube-|apiserver$|node:|serviceaccount:kube-system:)/.test(user);

export const changesOf = (history: readonly Recorded[], subject: Subject): Recorded[] =>
  history.filter((change) => change.name === subject.name && keyOf(change) === keyOf(subject));

/**
 * One change of the subject, with what led to it and all that followed from it. Without a `version` it is the latest
 * that somebody asked for.
 */
export function* followChain(history: readonly Recorded[], subject: Subject, version?: number): Steps<Chain> {
  const own = changesOf(history, subject);
  const byVersion = new Map(history.map((change) => [change.version, change]));
  if (version !== undefined) {
    const start = own.find((change) => change.version === version);
    return start ? yield* chainFrom(start, history, byVersion) : { links: [], isTruncated: false };
  }

  const isAsked = (change: Recorded) =>
    !ancestorsOf(change, byVersion).some((each) => keyOf(each) === keyOf(subject)) && isIntent(change);
  const asked = yield* findLast(own, isAsked);
  const start = asked ?? own[0];
  if (!start) return { links: [], isTruncated: false };
  const { links, isTruncated } = yield* chainFrom(start, history, byVersion);
  const request = yield* findLast(own, (change) => !isComponent(change.origin.writer) && isAsked(change));
  return { links, isTruncated: isTruncated || !asked, earlierRequest: request === start ? undefined : request };
}

function* findLast(changes: readonly Recorded[], matches: (change: Recorded) => boolean): Steps<Recorded | undefined> {
  for (const change of changes.toReversed()) {
    if (matches(change)) return change;
    yield;
  }
  return undefined;
}

function* chainFrom(
  start: Recorded,
  history: readonly Recorded[],
  byVersion: ReadonlyMap<number, Recorded>,
): Steps<Chain> {
  const links: Link[] = [];
  for (const change of [...ancestorsOf(start, byVersion), start]) links.push({ change, parent: links.at(-1) });
  const followers = new Followers(links.at(-1) ?? { change: start });
  for (const change of history.slice(history.indexOf(start) + 1)) {
    yield;
    const link = followers.admit(change);
    if (link && links.push(link) > MAX_LINKS) return { links: links.slice(0, MAX_LINKS), isTruncated: true };
  }
  return { links, isTruncated: false };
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
  return differences(before, after).some(({ path }) => !isStatusPath(path));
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
