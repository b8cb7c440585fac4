import { APIServices, splitApiVersion } from '@coracle/api';
import type { ServerContext } from '../../core/request/context.ts';
import type { ServedKind } from '../../core/request/served-kind.ts';

function apiServiceNameOf({ resource }: ServedKind): string {
  const { group, version } = splitApiVersion(resource.apiVersion);
  return `${version}.${group}`;
}

/**
 * Serves kinds that elsewhere come from an add-on, for as long as no APIService sends their version to a Service.
 * They have no APIService of their own: Helm would refuse to install over it, and server-side apply would conflict.
 */
export function serveStandIns({ store, registry }: ServerContext, kinds: readonly ServedKind[]): void {
  for (const name of new Set(kinds.map(apiServiceNameOf))) {
    const own = kinds.filter((kind) => apiServiceNameOf(kind) === name);
    const serve = (served: readonly ServedKind[]) => registry.set(`stand-in/${name}`, served);
    let isReplaced = false;
    serve(own);
    store.follow(APIServices, ({ type, entry }) => {
      if (entry.name !== name) return;
      const wasReplaced = isReplaced;
      isReplaced = type !== 'DELETED' && Boolean(entry.object.spec.service);
      if (isReplaced !== wasReplaced) serve(isReplaced ? [] : own);
    });
  }
}
