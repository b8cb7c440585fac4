// What the CEL expressions of webhooks and policies can see.
import type { KubeObject } from '@coracle/api';
import type { Decide } from '@coracle/api/access';
import type { Cel, Type, Value, Variables } from '@coracle/cel';
import type { Review } from './review.ts';

/** The value of each variable, which is made when an expression first reads it. */
export type Values = (name: string) => Value | undefined;

/** Those that every expression has. */
export function requestVariables({ types }: Cel): Variables {
  const { BOOL, DYN, INT, LIST, MAP, STRING, TIMESTAMP } = types;
  function object(name: string, texts: string, others: Record<string, Type> = {}): Type {
    const fields = new Map([...texts.split(' ').map((field) => [field, STRING] as const), ...Object.entries(others)]);
    return types.objectType(`kubernetes.${name}`, (field) => fields.get(field.replace(/^__(namespace)__$/, '$1')));
  }
  const [texts, labels] = [LIST.of(STRING), MAP.of(STRING, STRING)];
  const [kind, resource] = [
    object('GroupVersionKind', 'group version kind'),
    object('GroupVersionResource', 'group version resource'),
  ];
  const request = object('AdmissionRequest', 'subResource requestSubResource name namespace operation', {
    ...{ kind, resource, requestKind: kind, requestResource: resource, dryRun: BOOL, options: DYN },
    userInfo: object('UserInfo', 'username uid', { groups: texts, extra: MAP.of(STRING, texts) }),
  });
  const condition = object('NamespaceCondition', 'status type message reason', { lastTransitionTime: TIMESTAMP });
  const namespaceObject = object('Namespace', '', {
    metadata: object('NamespaceMetadata', 'name generateName namespace UID resourceVersion', {
      ...{ labels, annotations: labels, finalizers: texts, generation: INT, deletionGracePeriodSeconds: INT },
      ...{ creationTimestamp: TIMESTAMP, deletionTimestamp: TIMESTAMP },
    }),
    spec: object('NamespaceSpec', '', { finalizers: texts }),
    status: object('NamespaceStatus', 'phase', { conditions: LIST.of(condition) }),
  });
  return { object: DYN, oldObject: DYN, request, namespaceObject };
}

export function authorizerVariables(cel: Cel): Variables {
  return { authorizer: cel.AUTHORIZER, 'authorizer.requestResource': cel.RESOURCE_CHECK };
}

export interface Inputs {
  readonly review: Review;
  readonly params?: KubeObject | undefined;
  readonly namespace?: KubeObject | undefined;
}

export function valuesOf(cel: Cel, decide: Decide, { review, params, namespace }: Inputs): Values {
  const { object, oldObject, ...request } = review;
  const { userInfo, requestResource, subResource: subresource, name } = request;
  const asked = { ...requestResource, subresource, namespace: request.namespace, name };
  const recipes = {
    object: () => cel.fromJson(object),
    oldObject: () => cel.fromJson(oldObject),
    request: () => cel.fromJson(request),
    params: () => cel.fromJson(params),
    namespaceObject: () => cel.fromJson(namespace),
    authorizer: () => cel.authorizerValue(decide, userInfo),
    'authorizer.requestResource': () => cel.authorizerValue(decide, userInfo, asked),
  };
  const values = new cel.LazyMap(new Map(Object.entries(recipes)), (make) => make());
  return (variable) => values.get(variable);
}
