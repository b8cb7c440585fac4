import { setTimeout as sleep } from 'node:timers/promises';
import { cloneJson, FlowSchemas, PriorityLevelConfigurations, tooManyRequests } from '@coracle/api';
import { onAbort } from '@coracle/client';
import { type FlagValues, flag, flagTypes } from '@coracle/component';
import { Counter, Gauge } from 'prom-client';
import type { ServerContext } from '../../core/request/context.ts';
import type { Extension, Fairness } from '../../core/request/interfaces.ts';
import type { ApiRequest } from '../../core/request/request.ts';
import { reportDanglingSchemas } from './dangling.ts';
import { defaultLevels, defaultSchemas } from './defaults.ts';
import { distinguish, schemaMatches } from './flow-schemas.ts';
import type { Level } from './level.ts';
import { buildRoutes, type Route } from './routes.ts';

export const fairnessFlags = {
  maxRequestsInflight: flag(flagTypes.integer, '600', 'the seats that the priority levels share'),
};
export type FairnessFlags = FlagValues<typeof fairnessFlags>;

const MAX_WAIT_MS = 15_000;
/** A refusal takes no seat, so this is what slows a client that ignores `Retry-After`. */
const REFUSAL_DELAY_MS = 250;
const OBJECTS_PER_SEAT = 100;
const MAX_WIDTH = 10;

const nothingToFree = () => {};

const waiting = new Gauge({
  name: 'apiserver_flowcontrol_current_inqueue_requests',
  help: 'Requests waiting for seats.',
  labelNames: ['flow_schema', 'priority_level'],
});
const rejections = new Counter({
  name: 'apiserver_flowcontrol_rejected_requests_total',
  help: 'Requests answered with 429.',
  labelNames: ['flow_schema', 'priority_level', 'reason'],
});

/** API Priority and Fairness: each request takes seats in the priority level that its FlowSchema names. */
export function createFairness(context: ServerContext<FairnessFlags>): Fairness & Extension {
  const { store, registry, objects, flags } = context;
  let isReporting = false;
  const levels = new Map<string, Level>();
  let routes: Route[] | undefined;
  const forgetRoutes = () => {
    routes = undefined;
  };
  store.follow(FlowSchemas, forgetRoutes);
  store.follow(PriorityLevelConfigurations, forgetRoutes);

  /** A list takes more seats the more objects it may have to look at. */
  function widthOf({ attributes: { verb, name, group, version, resource, namespace } }: ApiRequest): number {
    const kind = verb === 'list' && !name && registry.find(group, version, resource);
    const count = kind ? store.count(kind.conversion?.storedAs ?? kind.resource, namespace || undefined) : 0;
    return Math.min(MAX_WIDTH, Math.ceil(count / OBJECTS_PER_SEAT) || 1);
  }

  return {
    admit(request) {
      const { user, attributes, response } = request;
      routes ??= buildRoutes(store, flags.maxRequestsInflight, levels);
      const route = routes.find(({ spec }) => schemaMatches(spec, user, attributes));
      if (!route) return nothingToFree;
      response.setHeader('X-Kubernetes-PF-FlowSchema-UID', route.schemaUid);
      response.setHeader('X-Kubernetes-PF-PriorityLevel-UID', route.levelUid);
      const { level } = route;
      if (!level) return nothingToFree;
      const width = widthOf(request);
      return level.tryTake(width) ? seated(request, level, width) : queue(request, route, level, width);
    },

    async bootstrap() {
      const levelWrites = Object.entries(defaultLevels).map(([name, spec]) =>
        objects.ensure(PriorityLevelConfigurations, { metadata: { name }, spec: cloneJson(spec) }),
      );
      const schemaWrites = Object.entries(defaultSchemas).map(([name, spec]) =>
        objects.ensure(FlowSchemas, { metadata: { name }, spec: cloneJson(spec) }),
      );
      await Promise.all([...levelWrites, ...schemaWrites]);
      if (!isReporting) reportDanglingSchemas(context);
      isReporting = true;
    },
  };
}

const vacated: { level: Level; width: number }[] = [];

/** All in one go, so that the requests that take them pass each stage together, as those that never waited do. */
function releaseVacated(): void {
  for (const { level, width } of vacated.splice(0)) level.release(width);
}

/**
 * Seats come free only after this turn of the event loop. A read from the cache is over before the next request
 * is even parsed, so otherwise it would never queue, and one client could fill every turn with its own work.
 */
function seated(request: ApiRequest, level: Level, width: number): () => void {
  const free = () => {
    if (vacated.push({ level, width }) === 1) setImmediate(releaseVacated);
  };
  if (!request.isLongRunning) return free;
  free();
  return nothingToFree;
}

/** Resolves to the reason for giving up, or to nothing once the request has its seats. */
function waitForSeats(level: Level, flow: string, width: number, signal: AbortSignal): Promise<string | undefined> {
  return new Promise((resolve) => {
    const leave = level.enqueue(flow, { width, start: () => settle(undefined) });
    if (!leave) return resolve(level.limits.queuing ? 'queue-full' : 'concurrency-limit');
    const timer = setTimeout(settle, MAX_WAIT_MS, 'time-out');
    const ignoreAbort = onAbort(signal, () => settle('cancelled'));

    function settle(reason: string | undefined): void {
      clearTimeout(timer);
      ignoreAbort();
      if (reason) leave?.();
      resolve(reason);
    }
  });
}

async function queue(request: ApiRequest, route: Route, level: Level, width: number): Promise<() => void> {
  const flow = `${route.name}/${distinguish(route.spec, request.user, request.attributes)}`;
  const labels = { flow_schema: route.name, priority_level: route.spec.priorityLevelConfiguration.name };
  waiting.inc(labels);
  const reason = await waitForSeats(level, flow, width, request.signal);
  waiting.dec(labels);
  if (!reason) return seated(request, level, width);
  rejections.inc({ ...labels, reason });
  await sleep(REFUSAL_DELAY_MS);
  throw tooManyRequests('Too many requests, please try again later.', 1);
}
