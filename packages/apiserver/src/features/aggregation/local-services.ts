import { APIServices, isConflict, isNotFound, splitApiVersion } from '@coracle/api';
import { WorkQueue } from '@coracle/client';
import type { ServerContext } from '../../core/request/context.ts';
import type { ServedKind } from '../../core/request/served-kind.ts';

const AUTOMANAGED = 'kube-aggregator.kubernetes.io/automanaged';
/** One definition can have thousands of versions. */
const WRITES_AT_ONCE = 32;

/** Keeps an APIService for each version that this server has itself, but for those of the stand-ins. */
export function registerLocalServices(
  { store, objects, registry, log, signal }: ServerContext,
  standIns: readonly ServedKind[],
): void {
  async function synchronize(): Promise<void> {
    const served = new Map(
      registry
        .all()
        .filter((kind) => !standIns.includes(kind))
        .map(({ resource, customSchema }) => {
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
      // An add-on may be taking the object over at this moment.
      ...stale.map(
        (entry) => () =>
          objects.delete(APIServices, entry, { preconditions: { resourceVersion: String(entry.resourceVersion) } }),
      ),
    ];
    while (writes.length > 0) await Promise.all(writes.splice(0, WRITES_AT_ONCE).map((write) => write()));
  }

  const queue = new WorkQueue({
    name: 'local-apiservices',
    signal,
    work: synchronize,
    onError(err) {
      if (!isNotFound(err) && !isConflict(err)) log.warn({ err }, 'cannot register the local APIServices');
    },
  });
  registry.onChange(() => queue.add('all'));
  store.follow(APIServices, ({ type }) => type === 'DELETED' && queue.add('all'));
  queue.add('all');
}
