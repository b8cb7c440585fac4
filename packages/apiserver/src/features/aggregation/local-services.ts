import { APIServices, isNotFound, splitApiVersion } from '@coracle/api';
import { WorkQueue } from '@coracle/client';
import type { ServerContext } from '../../core/request/context.ts';

const AUTOMANAGED = 'kube-aggregator.kubernetes.io/automanaged';
/** One definition can have thousands of versions. */
const WRITES_AT_ONCE = 32;

/** Keeps an APIService for each version that this server has itself, so that `kubectl get apiservices` is complete. */
export function registerLocalServices({ store, objects, registry, log, signal }: ServerContext): void {
  async function synchronize(): Promise<void> {
    const served = new Map(
      registry.all().map(({ resource, customSchema }) => {
        const { group, version } = splitApiVersion(resource.apiVersion);
        const spec = { group, version, groupPriorityMinimum: customSchema ? 1000 : 17_000, versionPriority: 100 };
        return [`${version}.${group}`, spec];
      }),
    );
    const stale = store
      .list(APIServices)
      .filter(({ name, object }) => !served.has(name) && !object.spec.service && object.metadata.labels?.[AUTOMANAGED]);
    const writes = [
      ...[...served].map(
        ([name, spec]) =>
          () =>
            objects.ensure(APIServices, { metadata: { name, labels: { [AUTOMANAGED]: 'true' } }, spec }),
      ),
      ...stale.map((entry) => () => objects.delete(APIServices, entry)),
    ];
    while (writes.length > 0) await Promise.all(writes.splice(0, WRITES_AT_ONCE).map((write) => write()));
  }

  const queue = new WorkQueue({
    name: 'local-apiservices',
    signal,
    work: synchronize,
    onError(err) {
      if (!isNotFound(err)) log.warn({ err }, 'cannot register the local APIServices');
    },
  });
  registry.onChange(() => queue.add('all'));
  store.follow(APIServices, ({ type }) => type === 'DELETED' && queue.add('all'));
  queue.add('all');
}
