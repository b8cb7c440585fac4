import { isForbidden, isPlainObject, type KubeObject, type Resource } from '@coracle/api';
import type { Client } from '@coracle/client';

export const FIELD_MANAGER = 'coracle';
const PREDECESSOR = 'kubectl-client-side-apply';

/** Makes what `kubectl apply` once set this manager's, or a field dropped from the manifest would stay for ever. */
export async function takeOver(
  client: Client,
  resource: Resource,
  name: { namespace: string; name: string },
): Promise<void> {
  const stored: KubeObject | undefined = await client
    .find(resource, name)
    .catch((error) => (isForbidden(error) ? undefined : Promise.reject(error)));
  const entries = stored?.metadata.managedFields ?? [];
  const theirs = entries.find(
    ({ manager, apiVersion }) => manager === PREDECESSOR && apiVersion === resource.apiVersion,
  );
  if (!theirs) return;
  const ours = entries.find(({ manager, operation }) => manager === FIELD_MANAGER && operation === 'Apply');
  const joined = {
    ...theirs,
    manager: FIELD_MANAGER,
    operation: 'Apply',
    fieldsV1: union(theirs.fieldsV1, ours?.fieldsV1),
  };
  const value = [...entries.filter((entry) => entry !== theirs && entry !== ours), joined];
  await client.patch(resource, name, [{ op: 'replace', path: '/metadata/managedFields', value }], {
    fieldManager: FIELD_MANAGER,
  });
}

function union(a: unknown, b: unknown): unknown {
  if (!isPlainObject(a) || !isPlainObject(b)) return a ?? b;
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, union(a[key], b[key])]));
}
