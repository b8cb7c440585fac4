import { type KubeObject, matchesSelector, type ParamKind, type ParamRef, splitApiVersion } from '@coracle/api';
import type { ServerContext } from '../../../core/request/context.ts';

/** The policy or its binding is set up in a way that cannot be evaluated. */
export class Misconfiguration extends Error {}

/** The policy runs once for each of these. A policy without parameters runs once, with none. */
export async function findParams(
  { store, registry }: ServerContext,
  paramKind: ParamKind | undefined,
  reference: ParamRef | undefined,
  requestNamespace: string,
): Promise<(KubeObject | undefined)[]> {
  if (!paramKind || !reference) return [undefined];
  const { group, version } = splitApiVersion(paramKind.apiVersion ?? '');
  const kind = registry.findByKind(group, version, paramKind.kind ?? '');
  if (!kind)
    throw new Misconfiguration(
      `failed to find resource referenced by paramKind: '${paramKind.apiVersion}, Kind=${paramKind.kind}'`,
    );
  const { resource, conversion } = kind;
  if (!resource.namespaced && reference.namespace) {
    throw new Misconfiguration('paramRef.namespace must not be provided for a cluster-scoped `paramKind`');
  }
  const namespace = resource.namespaced ? reference.namespace || requestNamespace : undefined;
  if (namespace === '')
    throw new Misconfiguration(
      'cannot use namespaced paramRef in policy binding that matches cluster-scoped resources',
    );

  const stored = conversion?.storedAs ?? resource;
  const entries = reference.name
    ? [store.get(stored, namespace, reference.name) ?? []].flat()
    : store
        .list(stored, namespace)
        .filter((entry) => matchesSelector(reference.selector, entry.object.metadata.labels));
  if (entries.length === 0 && reference.parameterNotFoundAction !== 'Allow') {
    throw new Misconfiguration('no params found for policy binding with `Deny` parameterNotFoundAction');
  }
  return Promise.all(
    entries.map(async (entry) =>
      conversion && entry.object.apiVersion !== resource.apiVersion
        ? (await conversion.fromStored([entry.decode()]))[0]
        : entry.object,
    ),
  );
}
