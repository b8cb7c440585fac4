import { type ApiError, forbidden, type KubeObject, type Resource } from '@coracle/api';
import type { AdmissionRequest } from '../../../core/request/interfaces.ts';
import type { Store } from '../../../core/storage/format/store.ts';

/** A request whose object is known to be a `T`. */
export interface Write<T> extends AdmissionRequest {
  object: T & KubeObject;
  readonly oldObject: (T & KubeObject) | undefined;
}

/** The paths of the fields that a plugin changed. */
export type Changes = readonly string[] | undefined;

/** One built-in step of admission. It refuses by throwing. */
export interface Plugin<Request extends AdmissionRequest = AdmissionRequest> {
  readonly name: string;
  /** Such as `CREATE pods` or `UPDATE deployments.apps/scale`. Without them, it sees every request. */
  readonly targets?: readonly string[];
  /** Runs again if a webhook changes the object, so it must be idempotent. */
  mutate?(admission: Request): Changes | Promise<Changes>;
  validate?(admission: Request): void | Promise<void>;
}

/** Names the plugin, webhook, policy or quota that refused a request, for the audit log and the journal. */
export const REFUSED_BY = 'admission.coracle.dev/refused-by';

export const writesTo = (...resources: string[]) =>
  resources.flatMap((resource) => [`CREATE ${resource}`, `UPDATE ${resource}`]);

export function refuse({ request, name, object }: AdmissionRequest, why: string): ApiError {
  return forbidden(request.attributes, name || object?.metadata?.generateName || '', why);
}

export function isOf({ kind }: AdmissionRequest, resource: Resource): boolean {
  return kind.resource.plural === resource.plural && kind.resource.apiVersion === resource.apiVersion;
}

/** Before it says that an object is missing, it waits for what other API servers have stored. */
export async function findFresh<T extends KubeObject>(
  store: Store,
  resource: Resource<T>,
  namespace: string | undefined,
  name: string,
): Promise<T | undefined> {
  if (!store.get(resource, namespace, name)) await store.catchUp();
  return store.get(resource, namespace, name)?.object;
}
