// Tells field management who writes, what the write cannot change, and how the object looks in other versions.
import { type KubeObject, splitApiVersion } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { normalize, type Writer } from '@coracle/schema';
import { type Call, groupOf, shapeFor } from '../request/call.ts';
import { partOf } from './validate.ts';

export function fieldWriter(call: Call): Writer {
  const { kind, subresource, manager = '' } = call;
  const ignored = ignoredBy(call);
  return {
    shape: shapeFor(kind),
    apiVersion: kind.resource.apiVersion,
    ignored,
    manager,
    subresource,
    async convert(object, apiVersion) {
      const converted = await (kind.customSchema
        ? kind.conversion?.toVersion?.(object, apiVersion)
        : throughStored(call, object, apiVersion));
      // For a custom kind, Kubernetes spares what a write discards only in the version of that write.
      return (
        converted && {
          object: converted.object,
          version: { shape: converted.shape, apiVersion, ignored: kind.customSchema ? [] : ignored },
        }
      );
    },
  };
}

function ignoredBy(call: Call): readonly string[] {
  const unowned = partOf(call)?.unowned;
  if (unowned) return unowned;
  if (call.subresource === 'status') return ['spec'];
  return call.kind.subresources?.status ? ['status'] : [];
}

async function throughStored({ kind, registry }: Call, object: KubeObject, apiVersion: string) {
  const kindIn = (each: string): Kind | undefined =>
    splitApiVersion(each).group === groupOf(kind)
      ? registry.forResource({ ...kind.resource, apiVersion: each })
      : undefined;
  const [from, to] = [kindIn(object.apiVersion), kindIn(apiVersion)];
  if (!from || !to) return undefined;
  const given = [normalize(object, shapeFor(from))];
  const stored = (await from.conversion?.toStored(given)) ?? given;
  const [converted] = (await to.conversion?.fromStored(stored)) ?? stored;
  return converted && { object: normalize(converted, shapeFor(to)), shape: shapeFor(to) };
}
