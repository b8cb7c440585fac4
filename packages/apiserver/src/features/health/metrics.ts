import { Counter, collectDefaultMetrics, Gauge, register } from 'prom-client';
import type { Extension } from '../../core/request/interfaces.ts';
import type { Registry } from '../../core/request/registry.ts';
import type { ApiRequest } from '../../core/request/request.ts';
import { subresourceOf } from '../../core/request/served-kind.ts';
import type { Storage } from '../../core/storage/storage.ts';
import type { Watches } from '../../core/watch/watches.ts';
import { Durations } from './durations.ts';

const KNOWN_VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];

/** Serves `/metrics` from prom-client's default registry, and counts and times the requests. */
export function createMetrics(registry: Registry, storage: Storage, watches: Watches): Extension {
  const requests = new Counter({
    name: 'apiserver_request_total',
    help: 'Requests answered.',
    labelNames: ['verb', 'group', 'resource', 'subresource', 'code'],
  });
  const durations = new Durations(
    'apiserver_request_duration_seconds',
    'Time to answer a request that does not stream.',
    'verb',
  );
  const stages = new Durations(
    'apiserver_request_stage_duration_seconds',
    'Time that a request spent in each stage of the pipeline.',
    'stage',
  );
  describeState(storage, watches);
  let hasProcessMetrics = false;

  async function scrape() {
    // These sample the event loop on a timer, which a server that nobody scrapes should not pay for.
    if (!hasProcessMetrics) collectDefaultMetrics();
    hasProcessMetrics = true;
    return { body: await register.metrics(), contentType: register.contentType };
  }

  return {
    handle: ({ attributes }) => (attributes.path === '/metrics' && attributes.verb === 'get' ? scrape() : undefined),
    finished(request) {
      const labels = labelsOf(registry, request);
      requests.inc(labels);
      if (request.isLongRunning) return;
      let total = 0;
      for (const [stage, milliseconds] of Object.entries(request.timings)) {
        stages.observe(stage, milliseconds / 1000);
        total += milliseconds;
      }
      durations.observe(labels.verb, total / 1000);
    },
  };
}

/** Only what is served becomes a label, so that no client can make the set of series grow. */
function labelsOf(registry: Registry, { attributes, response }: ApiRequest) {
  const { verb, group, version, resource, subresource } = attributes;
  const kind = registry.find(group, version, resource);
  return {
    verb: KNOWN_VERBS.includes(verb) ? verb : 'other',
    group: kind ? group : '',
    resource: kind ? resource : '',
    subresource: kind && subresourceOf(kind, subresource) ? subresource : '',
    code: response.statusCode,
  };
}

function describeState(storage: Storage, watches: Watches): void {
  new Gauge({
    name: 'apiserver_storage_objects',
    help: 'Objects stored.',
    labelNames: ['resource'],
    collect() {
      for (const collection of storage.cache.collections()) this.set({ resource: collection.name }, collection.count());
    },
  });
  new Gauge({
    name: 'apiserver_watchers',
    help: 'Open watches.',
    collect() {
      this.set(watches.count);
    },
  });
}
