import { ApiError, isDeleting, LocalSubjectAccessReviews, Namespaces, notFound } from '@coracle/api';
import type { AdmissionRequest } from '../../../core/request/interfaces.ts';
import type { Store } from '../../../core/storage/format/store.ts';
import { isOf, type Plugin, refuse } from '../chain/plugin.ts';

const PERMANENT = new Set(['default', 'kube-system', 'kube-public']);

/** Nothing is created in a namespace that is missing or being deleted, and the system's namespaces stay. */
export function namespaceLifecycle(store: Store): Plugin {
  function findFault(admission: AdmissionRequest): ApiError | undefined {
    const { namespace: name, operation } = admission;
    const namespace = store.get(Namespaces, undefined, name)?.object;
    if (!namespace) return notFound({ group: '', resource: 'namespaces' }, name);
    if (operation !== 'CREATE' || !isDeleting(namespace)) return undefined;
    const why = `unable to create new content in namespace ${name} because it is being terminated`;
    const { code, reason, message, details } = refuse(admission, why);
    const cause = {
      reason: 'NamespaceTerminating',
      message: `namespace ${name} is being terminated`,
      field: 'metadata.namespace',
    };
    return new ApiError(code, reason, message, { ...details, causes: [cause] });
  }

  async function confirmFault(admission: AdmissionRequest): Promise<undefined> {
    await store.catchUp();
    const fault = findFault(admission);
    if (fault) throw fault;
  }

  return {
    name: 'NamespaceLifecycle',
    mutate(admission) {
      if (admission.operation === 'DELETE') {
        if (isOf(admission, Namespaces) && PERMANENT.has(admission.name)) {
          throw refuse(admission, 'this namespace may not be deleted');
        }
        return;
      }
      // An access review must not reveal which namespaces exist.
      if (!admission.kind.resource.namespaced || isOf(admission, LocalSubjectAccessReviews)) return;
      return findFault(admission) && confirmFault(admission);
    },
  };
}
