// Keeps one tab up to date. Each topic has a loop of its own, so that one which hangs holds up no other.
import { messageOf } from '@coracle/api';
import { type Client, ConnectionError, pause } from '@coracle/client';
import { type Events, type Interest, PULSE_MS, type Status } from '../protocol.ts';
import { type Board, changesBetween } from './board.ts';
import { detailOf, historyOf, waterfallOf } from './detail.ts';
import type { EventStream } from './event-stream.ts';
import { followLog } from './log.ts';
import { mapOf } from './map.ts';
import { nodesOf } from './nodes.ts';
import { ifUnauthenticated, type Observer } from './observer.ts';

const TICK_MS = 250;
const REFRESH_MS = 1000;
const SKETCH_MS = 300;
/** Watches take a moment to resume after a blip, which is not worth a notice. */
const PATIENCE_MS = 1500;

export function feed(stream: EventStream, interest: Interest, observer: Observer): void {
  const { signal } = stream;
  const client = observer.client.with({ signal });
  void repeat(signal, PULSE_MS, () => stream.send('pulse', true));
  feedOverview(stream, interest, observer);

  async function look() {
    const scope = await observer.scopeFor(interest.namespace);
    return { scope, source: observer.mirror.round(scope), search: interest.search ?? '' };
  }
  if (interest.view === 'nodes') keepAnswering(stream, observer, 'nodes', async () => nodesOf(await look()));
  if (interest.view === 'map') {
    keepAnswering(stream, observer, 'map', async () => {
      const where = await look();
      return where.scope ? mapOf(where, await observer.board(where.scope)) : { failure: 'Choose a namespace.' };
    });
  }
  if (interest.subject) feedSubject(stream, interest, observer, client);
}

function feedOverview(stream: EventStream, interest: Interest, observer: Observer): void {
  const { client, onlyNamespace } = observer;
  const server = client.connection.servers[0] ?? '';
  const outages: { probe?: Status['outage']; survey?: Status['outage'] } = {};
  let sent = observer.recall(interest.since);
  let known: Omit<Status, 'server' | 'isFixed'> | undefined;

  function note(cause: keyof typeof outages, message: string | undefined): void {
    outages[cause] = message ? { message, since: outages[cause]?.since ?? Date.now() } : undefined;
  }

  async function tell(): Promise<void> {
    const { probe, survey } = outages;
    const outage = probe ?? (survey && (!known || survey.since < Date.now() - PATIENCE_MS) ? survey : undefined);
    if (!known && !outage) return;
    const scope = onlyNamespace ?? interest.namespace ?? '';
    const nothing = { scope, maySeeAll: false, namespaces: [], unseen: [] };
    await stream.sendIfChanged('status', { ...(known ?? nothing), server, isFixed: Boolean(onlyNamespace), outage });
  }

  async function survey(): Promise<{ scope: string; maySeeAll: boolean; board: Board }> {
    try {
      const [scope, maySeeAll] = await Promise.all([observer.scopeFor(interest.namespace), observer.maySeeAll()]);
      return { scope, maySeeAll, board: await observer.board(scope) };
    } catch (error) {
      return { scope: known?.scope ?? '', maySeeAll: false, board: ifUnauthenticated(error) };
    }
  }

  void repeat(stream.signal, TICK_MS, async () => {
    note('probe', await observer.probe());
    await tell();
  });
  void repeat(stream.signal, TICK_MS, async () => {
    try {
      const { board, ...where } = await survey();
      if (board.version !== sent?.version) await stream.send('rows', changesBetween(sent, board));
      sent = board;
      known = { ...where, namespaces: board.namespaces, obstacle: board.obstacle, unseen: board.unseen };
      note('survey', undefined);
    } catch (error) {
      note('survey', `The cluster cannot be followed: ${messageOf(error)}`);
    }
    await tell();
  });
}

function feedSubject(stream: EventStream, interest: Interest, observer: Observer, client: Client): void {
  const { subject = '', tab, change, log, previous } = interest;
  const { onlyNamespace, mirror } = observer;
  const namespace = interest.in || onlyNamespace || 'default';
  if (onlyNamespace && namespace !== onlyNamespace) {
    const failure = `coracle ui was started with -n ${onlyNamespace}, and shows no other namespace.`;
    for (const name of ['detail', 'history', 'waterfall'] as const) void stream.send(name, { failure });
    return;
  }
  const target = { client, subject, namespace };
  let isFirst = true;
  keepAnswering(stream, observer, 'detail', async () => {
    const listed = observer.listed({ subject, namespace: interest.in ?? '' });
    // The closer look takes seconds if a node is dead, and until then the list's verdict is better than none.
    const sketch = () =>
      listed && stream.sendIfChanged('detail', { diagnosis: listed.diagnosis, pods: [], podCount: 0 });
    const timer = isFirst && !tab ? setTimeout(sketch, SKETCH_MS) : undefined;
    isFirst = false;
    return detailOf(target, mirror.round(namespace), listed).finally(() => clearTimeout(timer));
  });
  if (tab === 'history') keepAnswering(stream, observer, 'history', () => historyOf(target));
  if (tab === 'waterfall') keepAnswering(stream, observer, 'waterfall', () => waterfallOf(target, change || undefined));
  if (tab === 'logs' && log) {
    const [pod = '', container] = log.split('/');
    const chosen = { namespace, pod, container, previous: Boolean(previous) };
    void followLog(client, chosen, (update) => stream.send('log', update), stream.signal);
  }
}

type Question = 'map' | 'nodes' | 'detail' | 'history' | 'waterfall';

function keepAnswering<Name extends Question>(
  stream: EventStream,
  observer: Observer,
  name: Name,
  ask: () => Promise<Events[Name]>,
): void {
  void repeat(stream.signal, REFRESH_MS, async () => {
    const answer = await ask().catch((error) =>
      error instanceof ConnectionError ? undefined : { failure: messageOf(error) },
    );
    // During an outage the last answer stays, under the notice.
    if (answer && !(await observer.probe())) await stream.sendIfChanged<Question>(name, answer);
  });
}

/** A step that was slow is followed by a longer pause. It must not throw. */
async function repeat(signal: AbortSignal, everyMs: number, step: () => Promise<void>): Promise<void> {
  while (!signal.aborted) {
    const began = performance.now();
    await step();
    await pause(Math.min(everyMs + performance.now() - began, 2 * everyMs), signal);
  }
}
