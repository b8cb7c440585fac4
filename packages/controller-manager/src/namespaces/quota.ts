import {
  type GroupResource,
  type KubeObject,
  PersistentVolumeClaims,
  Pods,
  quotaNames,
  quotaSource,
  type ResourceQuota,
  ResourceQuotas,
  Services,
  splitApiVersion,
  totalQuotaUsage,
} from '@coracle/api';
import { catalogOf } from '../framework/catalog.ts';
import type { Context, Reconciler } from '../framework/context.ts';
import { keysOf, reconcileEach, sameContent, wakeAt, writeStatus } from '../framework/reconciling.ts';
import { deadline, nextMoment } from '../framework/time.ts';

/** Counts what each ResourceQuota's namespace holds. Admission adds to the count, and this also takes away. */
export function quotaController(context: Context): Reconciler {
  const quotas = context.informers.of(ResourceQuotas);
  // These count for more than one each, so the catalog must hold them whole.
  for (const resource of [Pods, Services, PersistentVolumeClaims]) context.informers.of<KubeObject>(resource);
  const catalog = context.shared(catalogOf);
  const onUse = catalog.onObject(({ object: { metadata }, kind: { resource } }) => {
    if (quotas.size === 0) return [];
    const source = { group: splitApiVersion(resource.apiVersion).group, resource: resource.plural };
    return keysOf(
      quotas.inNamespace(metadata.namespace ?? '').filter(({ spec }) => quotaNames(spec, source).length > 0),
    );
  });

  return reconcileEach(quotas, [onUse, catalog.onNewKind(() => keysOf(quotas.list()))], async (quota, turn) => {
    const {
      metadata: { namespace },
      spec,
      status,
    } = quota;
    const now = Date.now();
    const count = async (list: (source: GroupResource) => Promise<KubeObject[] | undefined>) => {
      const used: Record<string, string> = {};
      for (const source of sourcesOf(quota)) {
        const objects = await list(source);
        for (const [name, amount] of objects ? totalQuotaUsage(spec, source, objects, now) : [])
          used[name] = amount.toString();
        const graceEnds = objects?.map(
          ({ metadata }) => deadline(metadata.deletionTimestamp, metadata.deletionGracePeriodSeconds) + 1,
        );
        wakeAt(turn, nextMoment(graceEnds ?? [], now));
      }
      return used;
    };
    const live = async ({ group, resource: plural }: GroupResource) => {
      const resource = catalog.byResource(group, plural)?.resource;
      return resource?.namespaced
        ? (await turn.client.list(resource, { namespace, metadataOnly: !needsWhole(plural) })).items
        : undefined;
    };
    const cached = async (source: GroupResource) => {
      const informer = catalog.byResource(source.group, source.resource)?.informer;
      return informer?.hasSynced && informer.resource.namespaced ? informer.inNamespace(namespace) : live(source);
    };

    if (sameContent(status, { hard: spec.hard, used: await count(cached) })) return;
    // The cache may lack an object that admission has already counted, and a low count would let too much in.
    // A list made after the quota was read has them all, and whatever is admitted later makes this write conflict.
    await writeStatus(turn, quotas, quota, { hard: spec.hard, used: await count(live) });
  });
}

const needsWhole = (plural: string) =>
  [Pods, Services, PersistentVolumeClaims].some((resource) => resource.plural === plural);

function sourcesOf({ spec }: ResourceQuota): Iterable<GroupResource> {
  const sources = Object.keys(spec.hard ?? {}).flatMap((name) => quotaSource(name) ?? []);
  return new Map(sources.map((source) => [`${source.resource}.${source.group}`, source])).values();
}
