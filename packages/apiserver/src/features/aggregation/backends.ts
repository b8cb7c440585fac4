import { APIServices, EndpointSlices, equalJson, isNotFound, Services } from '@coracle/api';
import { WorkQueue } from '@coracle/client';
import type { ServerContext } from '../../core/request/context.ts';
import { LOCAL, setAvailability } from './api-service.ts';
import { Backend } from './backend.ts';
import type { AggregationFlags } from './front-proxy.ts';

/** A server can fail or recover with no change to any object, so this is one of the few things on a timer. */
const PROBE_INTERVAL_MS = { True: 30_000, False: 2000 };

/**
 * Keeps `backends` in step with the APIServices that name a Service, and their Available conditions true to life.
 * Returns the function that asks for a probe ahead of time.
 */
export function followBackends(
  backends: Map<string, Backend>,
  context: ServerContext<AggregationFlags>,
): (name: string) => void {
  const { store, objects, flags, log, signal } = context;
  const queue: WorkQueue = new WorkQueue({
    name: 'apiservices',
    signal,
    async work(name) {
      const backend = backends.get(name);
      const availability = backend ? await backend.probe() : LOCAL;
      if (backends.get(name) !== backend || !store.get(APIServices, undefined, name)) return;
      if (backend) queue.addAfter(name, PROBE_INTERVAL_MS[availability.status]);
      await objects.update(APIServices, { name }, (apiService) => setAvailability(apiService, availability));
    },
    onError(err, apiService) {
      if (!isNotFound(err)) log.warn({ err, apiService }, 'cannot report whether an APIService is available');
    },
  });

  store.follow(APIServices, ({ type, entry: { name, object } }) => {
    const spec = type !== 'DELETED' && object.spec.service ? object.spec : undefined;
    if (equalJson(spec, backends.get(name)?.apiService.spec)) return;
    backends.get(name)?.close();
    if (spec) backends.set(name, new Backend(object, store, flags));
    else backends.delete(name);
    queue.add(name);
  });

  // A Service's slices are named after it.
  const probeAffected = ({ entry }: { entry: { namespace: string; name: string } }) => {
    for (const [name, { service }] of backends) {
      if (service.namespace === entry.namespace && entry.name.startsWith(service.name)) queue.add(name);
    }
  };
  store.follow(Services, probeAffected);
  store.follow(EndpointSlices, probeAffected);
  return (name) => queue.add(name);
}
