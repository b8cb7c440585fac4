import { randomUUID } from 'node:crypto';
import {
  type BoundObjectReference,
  badRequest,
  conflict,
  type FieldError,
  fieldError,
  type KubeObject,
  Nodes,
  notFound,
  Pods,
  type Resource,
  Secrets,
  ServiceAccounts,
  type TokenRequest,
  timestamp,
} from '@coracle/api';
import { serviceAccountUsername } from '@coracle/api/access';
import { defineKind } from '@coracle/kinds';
import type { ActionSubresource } from '../request/served-kind.ts';
import type { Store } from '../storage/format/store.ts';
import type { Claims, Reference, TokenSigner } from './token-signer.ts';

export type TokenRequestBody = TokenRequest & KubeObject;
type Bindings = Pick<Claims['kubernetes.io'], 'pod' | 'secret' | 'node'>;

const TokenRequests: Resource<TokenRequestBody> = {
  apiVersion: 'authentication.k8s.io/v1',
  kind: 'TokenRequest',
  plural: 'tokenrequests',
  namespaced: true,
};

const tokenRequestKind = defineKind({
  resource: TokenRequests,
  defaults(body) {
    body.spec ??= { audiences: [] };
    body.spec.expirationSeconds ??= 3600;
  },
  validate({ spec: { expirationSeconds = 0 } }): FieldError[] {
    const refuse = (why: string) => [fieldError.invalid('spec.expirationSeconds', expirationSeconds, why)];
    if (expirationSeconds < 600) return refuse('may not specify a duration less than 10 minutes');
    return expirationSeconds > 2 ** 32 ? refuse('may not specify a duration larger than 2^32 seconds') : [];
  },
});

/** `serviceaccounts/token`. */
export function tokenSubresource(store: Store, signer: TokenSigner): ActionSubresource<KubeObject> {
  async function find<T extends KubeObject>(resource: Resource<T>, namespace: string | undefined, wanted: Reference) {
    const what = { group: '', resource: resource.plural };
    const read = () => store.get(resource, namespace, wanted.name)?.decode();
    const isWanted = (object: T | undefined) => object && (!wanted.uid || object.metadata.uid === wanted.uid);
    let object = read();
    if (!isWanted(object)) object = await store.catchUp().then(read);
    if (!object) throw notFound(what, wanted.name);
    if (isWanted(object)) return object;
    const why = `the UID in the bound object reference (${wanted.uid}) does not match the UID in record`;
    throw conflict(what, wanted.name, `${why}. The object might have been deleted and then recreated`);
  }

  async function bind(namespace: string, account: string, bound: BoundObjectReference): Promise<Bindings> {
    const wanted = { name: bound.name ?? '', uid: bound.uid };
    const type = `${bound.apiVersion || 'v1'}, Kind=${bound.kind}`;
    if (type === 'v1, Kind=Secret') return { secret: referTo(await find(Secrets, namespace, wanted)) };
    if (type === 'v1, Kind=Node') return { node: referTo(await find(Nodes, undefined, wanted)) };
    if (type !== 'v1, Kind=Pod') throw badRequest(`cannot bind token to object of type ${type}`);
    const pod = await find(Pods, namespace, wanted);
    const { serviceAccountName, nodeName } = pod.spec;
    if (serviceAccountName !== account) {
      const why = `pod running with different serviceaccount name "${serviceAccountName}"`;
      throw badRequest(`cannot bind token for serviceaccount "${account}" to ${why}.`);
    }
    if (!nodeName) return { pod: referTo(pod) };
    return {
      pod: referTo(pod),
      node: { name: nodeName, uid: store.get(Nodes, undefined, nodeName)?.object.metadata.uid },
    };
  }

  return {
    type: 'action',
    kind: tokenRequestKind,
    async create(body: TokenRequestBody, request): Promise<TokenRequestBody> {
      const { namespace, name } = request.attributes;
      const { spec } = body;
      const account = await find(ServiceAccounts, namespace, { name, uid: body.metadata?.uid });
      const bindings = spec.boundObjectRef && (await bind(namespace, name, spec.boundObjectRef));
      if (!spec.audiences?.length) spec.audiences = [...signer.audiences];
      const now = Math.floor(Date.now() / 1000);
      const claims: Claims = {
        aud: spec.audiences,
        iat: now,
        nbf: now,
        exp: now + Number(spec.expirationSeconds),
        jti: randomUUID(),
        sub: serviceAccountUsername(namespace, name),
        'kubernetes.io': { namespace, serviceaccount: referTo(account), ...bindings },
      };
      request.annotations['authentication.kubernetes.io/issued-credential-id'] = `JTI=${claims.jti}`;
      const token = request.query.has('dryRun') ? '' : await signer.sign(claims);
      const metadata = { ...body.metadata, name, namespace, creationTimestamp: timestamp(now * 1000) };
      return { ...body, metadata, status: { token, expirationTimestamp: timestamp(claims.exp * 1000) } };
    },
  };
}

const referTo = ({ metadata: { name, uid } }: KubeObject): Reference => ({ name, uid });
