// An owner reference can get an object deleted, and one with `blockOwnerDeletion` can hold up its owner's deletion.
// This plugin asks for the rights to do those things directly. OpenShift runs it, so operators test against it.
// Upstream's counterpart is plugin/pkg/admission/gc.
import { equalJson, type OwnerReference, splitApiVersion } from '@coracle/api';
import { type Attributes, attributesOf } from '@coracle/api/access';
import type { AdmissionRequest, Authorizer } from '../../../core/request/interfaces.ts';
import type { Registry } from '../../../core/request/registry.ts';
import { type Plugin, refuse } from '../chain/plugin.ts';

const FINALIZE = { verb: 'update', subresource: 'finalizers' };

export function ownerReferencePermissions(registry: Registry, authorizer: Authorizer): Plugin {
  const may = ({ request }: AdmissionRequest, question: Partial<Attributes>) =>
    authorizer.decide(request.user, attributesOf(question)).allowed;

  function requireFinalizing(admission: AdmissionRequest, { apiVersion, kind, name }: OwnerReference): void {
    const { group, version } = splitApiVersion(apiVersion);
    const owner = registry.findByKind(group, version, kind)?.resource;
    if (!owner) throw refuse(admission, `cannot set blockOwnerDeletion: ${apiVersion} has no kind ${kind}`);
    const namespace = owner.namespaced ? admission.namespace : '';
    if (may(admission, { ...FINALIZE, group, version, resource: owner.plural, namespace, name })) return;
    throw refuse(
      admission,
      "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on",
    );
  }

  return {
    name: 'OwnerReferencesPermissionEnforcement',
    validate(admission) {
      const { object, oldObject, operation, request } = admission;
      const { resource, subresource } = request.attributes;
      // A node writes the status of pods that it may not delete.
      if (!object || (resource === 'pods' && subresource === 'status')) return;
      const owners = object.metadata?.ownerReferences ?? [];
      const ownersBefore = oldObject?.metadata?.ownerReferences ?? [];
      if (equalJson(owners, ownersBefore)) return;
      if (operation === 'UPDATE' && !may(admission, { ...request.attributes, verb: 'delete' }))
        throw refuse(admission, "cannot set an ownerRef on a resource you can't delete");

      if (may(admission, { ...FINALIZE, group: '*', version: '*', resource: '*', name: '*' })) return;
      const blockedBefore = new Set(ownersBefore.filter((owner) => owner.blockOwnerDeletion).map(({ uid }) => uid));
      for (const owner of owners) {
        if (owner.blockOwnerDeletion && !blockedBefore.has(owner.uid)) requireFinalizing(admission, owner);
      }
    },
  };
}
