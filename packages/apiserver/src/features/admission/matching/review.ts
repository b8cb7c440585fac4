import { randomUUID } from 'node:crypto';
import { Namespaces, splitApiVersion } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import type { AdmissionRequest } from '../../../core/request/interfaces.ts';
import { convert } from './equivalence.ts';

export type Review = Awaited<ReturnType<typeof describeRequest>>;

const kindOf = ({ resource }: Kind) => ({ ...splitApiVersion(resource.apiVersion), kind: resource.kind });
const resourceOf = ({ resource }: Kind) => ({ ...splitApiVersion(resource.apiVersion), resource: resource.plural });

/** A subresource's own kind, such as Scale, is the same in every version of its parent. */
export function objectKindAs(admission: AdmissionRequest, version: Kind): Kind {
  return admission.objectKind === admission.kind ? version : admission.objectKind;
}

/** The `request` of an AdmissionReview, in the version that a webhook or policy matched. */
export async function describeRequest(admission: AdmissionRequest, version: Kind) {
  const { kind, objectKind, subresource, name, operation, request, options, dryRun } = admission;
  const shownKind = objectKindAs(admission, version);
  const optionsKind = `${operation.charAt(0)}${operation.slice(1).toLowerCase()}Options`;
  return {
    uid: randomUUID(),
    kind: kindOf(shownKind),
    resource: resourceOf(version),
    subResource: subresource || undefined,
    requestKind: kindOf(objectKind),
    requestResource: resourceOf(kind),
    requestSubResource: subresource || undefined,
    name: name || undefined,
    namespace: (kind.resource === Namespaces ? name : admission.namespace) || undefined,
    operation,
    userInfo: request.user,
    object: (await convert(admission.object, objectKind, shownKind)) ?? null,
    oldObject: (await convert(admission.oldObject, objectKind, shownKind)) ?? null,
    dryRun,
    options: operation === 'CONNECT' ? null : { kind: optionsKind, apiVersion: 'meta.k8s.io/v1', ...options },
  };
}
