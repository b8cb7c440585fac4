// A watch is a request that stays open and reports each change after a given resourceVersion, in order. It is how every
// other component learns that there is work, without polling. A client that is cut off resumes from the last version
// that it saw. If that is too old to be remembered, it gets 410 and must list again.
// Upstream's counterpart is Cacher.Watch in k8s.io/apiserver/pkg/storage/cacher.
import { ApiError, expired, type FieldError, fieldError, formatFieldSelector } from '@coracle/api';
import { jsonEvents } from '../read/event-format.ts';
import { awaitFreshness } from '../read/get.ts';
import { negotiate } from '../read/presentation.ts';
import { protobufEvents } from '../read/protobuf.ts';
import { candidatesFor, tooOld } from '../read/select.ts';
import { Selection } from '../read/selection.ts';
import { BodyStream, beginStream } from '../request/body-stream.ts';
import { type Call, type ClientCall, collectionFor } from '../request/call.ts';
import { booleanIn, integerIn, refuseOptions, resourceVersionIn } from '../request/options.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import type { CachedChange } from '../storage/cache/history.ts';
import { Hub, type Interest } from './hub.ts';
import { Watcher } from './watcher.ts';

const BOOKMARK_INTERVAL_MS = 60_000;
/** Without `timeoutSeconds`, a watch lasts between one and two of these, so that clients do not return together. */
const DEFAULT_TIMEOUT_SECONDS = 1800;
const LONGEST_TIMEOUT_SECONDS = 24 * 3600;
/** A last bookmark goes out this long before the timeout, so that the client resumes from a recent version. */
const LAST_BOOKMARK_MS = 2000;

/** Every open watch of this server. */
export class Watches {
  readonly #hubs = new Map<string, Hub>();
  readonly #open = new Set<Watcher>();
  /** Those that want bookmarks, each with the version that `bookmarkUpTo` has last told it of. */
  readonly #bookmarked = new Map<Watcher, number>();

  constructor({ storage, registry }: Pick<Call, 'storage' | 'registry'>, signal: AbortSignal) {
    storage.cache.subscribe({
      changed: (change) => this.#hubs.get(change.collection)?.offer(change),
      reloaded: () => this.#end(() => true, expired('the server lost its place in etcd; list again')),
    });
    registry.onChange(() => this.#end(isOfReplacedKind));
    const timer = setInterval(() => {
      for (const watcher of this.#bookmarked.keys()) watcher.requestBookmark();
    }, BOOKMARK_INTERVAL_MS).unref();
    signal.addEventListener('abort', () => {
      clearInterval(timer);
      this.#end(() => true);
    });
  }

  get count(): number {
    return this.#open.size;
  }

  /** Makes sure that each watcher hears of a version at least as new as the one given for its collection. */
  bookmarkUpTo(versions: ReadonlyMap<string, number>): void {
    for (const [watcher, told] of this.#bookmarked) {
      const version = versions.get(collectionFor(watcher.call).name) ?? 0;
      if (version <= told) continue;
      this.#bookmarked.set(watcher, version);
      watcher.requestBookmark();
    }
  }

  async serve(call: ClientCall): Promise<undefined> {
    const { kind, request, storage } = call;
    const options = watchOptionsOf(request.query);
    const selection = selectionOf(call);
    const presentation = negotiate(kind, request);
    const format = presentation.wire ? protobufEvents(presentation, presentation.wire) : jsonEvents(presentation);
    const webSockets = request.isWebSocket ? await import('../request/websocket.ts') : undefined;
    await awaitFreshness(call, options.resourceVersion);
    const candidates = await candidatesFor(call, selection);
    const messages = webSockets?.linesAsMessages(request);
    const stream = new BodyStream(
      request.response,
      () => messages ?? beginStream(request.response, format.contentType),
    );
    const watcher = new Watcher(call, selection, format, stream);
    request.enter('response');

    // From here to the subscription nothing is awaited, so no change is missed or sent twice.
    const { history } = collectionFor(call);
    const now = storage.resourceVersion;
    const from = options.resourceVersion || now;
    const backlog = options.sendsState ? candidates().map(asAdded) : history.after(from);
    const stop = this.#subscribe(watcher, interestOf(call, selection), options);
    try {
      if (!backlog) throw tooOld(from, history.horizon);
      await watcher.sendChanges(backlog);
      if (options.marksEndOfState) {
        watcher.addBookmark({ resourceVersion: String(now), annotations: { 'k8s.io/initial-events-end': 'true' } });
      }
      await watcher.run();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      watcher.finish(error);
    } finally {
      stop();
    }
    return undefined;
  }

  #subscribe(watcher: Watcher, interest: Interest, { timeoutMs, wantsBookmarks }: WatchOptions): () => void {
    const { name } = collectionFor(watcher.call);
    const hub = this.#hubs.get(name) ?? new Hub();
    this.#hubs.set(name, hub);
    const leave = hub.add(watcher, interest);
    this.#open.add(watcher);
    if (isOfReplacedKind(watcher)) watcher.end();
    const timers = [setTimeout(() => watcher.end(), timeoutMs)];
    if (wantsBookmarks) {
      this.#bookmarked.set(watcher, 0);
      timers.push(setTimeout(() => watcher.requestBookmark(), Math.max(timeoutMs - LAST_BOOKMARK_MS, timeoutMs / 2)));
    }
    return () => {
      leave();
      this.#open.delete(watcher);
      this.#bookmarked.delete(watcher);
      timers.forEach(clearTimeout);
    };
  }

  #end(isAffected: (watcher: Watcher) => boolean, error?: ApiError): void {
    for (const watcher of this.#open) if (isAffected(watcher)) watcher.end(error);
  }
}

function isOfReplacedKind({ call: { kind, registry } }: Watcher): boolean {
  return registry.forResource(kind.resource) !== kind;
}

type WatchOptions = ReturnType<typeof watchOptionsOf>;

function watchOptionsOf(query: URLSearchParams) {
  const sendInitialEvents = booleanIn(query, 'sendInitialEvents');
  refuseOptions('ListOptions', checkMatch(query.get('resourceVersionMatch'), sendInitialEvents));
  const resourceVersion = resourceVersionIn(query);
  const wantsBookmarks = booleanIn(query, 'allowWatchBookmarks') ?? false;
  const seconds = Math.max(integerIn(query, 'timeoutSeconds') ?? 0, 0) || DEFAULT_TIMEOUT_SECONDS * (1 + Math.random());
  return {
    resourceVersion,
    wantsBookmarks,
    sendsState: sendInitialEvents ?? !resourceVersion,
    marksEndOfState: sendInitialEvents === true && wantsBookmarks,
    timeoutMs: Math.min(seconds, LONGEST_TIMEOUT_SECONDS) * 1000,
  };
}

function checkMatch(match: string | null, sendInitialEvents: boolean | undefined): FieldError[] {
  const forbid = (why: string) => [fieldError.forbidden('resourceVersionMatch', why)];
  if (sendInitialEvents === undefined) {
    return match ? forbid('resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided') : [];
  }
  return match === 'NotOlderThan'
    ? []
    : forbid('sendInitialEvents requires setting resourceVersionMatch to NotOlderThan');
}

/** The name in a path such as `/watch/pods/NAME` is what was authorized, so it must narrow the watch too. */
function selectionOf({ kind, name, request }: ClientCall): Selection {
  const { labelSelector, fieldSelector = '' } = request.attributes;
  const byName = name ? `,${formatFieldSelector({ 'metadata.name': name })}` : '';
  return new Selection(kind, { labelSelector, fieldSelector: fieldSelector + byName });
}

function interestOf({ namespace, name }: ClientCall, { node }: Selection): Interest {
  if (name) return { by: 'name', value: name };
  if (node !== undefined) return { by: 'node', value: node };
  return namespace ? { by: 'namespace', value: namespace } : { by: 'everything', value: '' };
}

const NO_ORIGIN = { time: 0, writer: '', cause: '' };

function asAdded(entry: CachedEntry): CachedChange {
  return { type: 'ADDED', collection: '', entry, previous: undefined, origin: NO_ORIGIN };
}
