import { BoundedMap, messageOf, Nodes, Pods, type Resource, Secrets, ServiceAccounts } from '@coracle/api';
import type { User } from '@coracle/api/access';
import { asAuthenticated, serviceAccountGroups, serviceAccountUsername } from '@coracle/api/access';
import type { CachedObject, Store } from '../storage/format/store.ts';
import type { Authentication } from './credentials.ts';
import type { Claims, Reference, TokenSigner } from './token-signer.ts';

const MAX_REMEMBERED = 10_000;
/** A pod's token outlasts its grace period by this much, so that it can finish shutting down. */
const DELETION_LEEWAY_MS = 60_000;

interface Signed {
  readonly claims: Claims;
  readonly user: User;
}

/** Only the signature check is remembered: a token dies the moment that its account or pod is gone. */
export class ServiceAccountTokens {
  readonly #store: Store;
  readonly #signer: TokenSigner;
  readonly #signed = new BoundedMap<string, Signed>(MAX_REMEMBERED);
  readonly #lifetimes = new WeakMap<CachedObject, { uid: string; endsAt: number }>();

  constructor(store: Store, signer: TokenSigner) {
    this.#store = store;
    this.#signer = signer;
  }

  async verify(
    token: string,
    digest: string,
    audiences: readonly string[],
  ): Promise<Authentication & { audiences?: string[] }> {
    let signed = this.#signed.get(digest);
    try {
      signed ??= this.#remember(digest, await this.#signer.verify(token));
    } catch (error) {
      return { refusal: `the service account token is not valid: ${messageOf(error)}` };
    }
    const { claims, user } = signed;
    if (claims.exp * 1000 < Date.now()) return { refusal: 'the service account token has expired' };
    const shared = audiences.filter((audience) => claims.aud.includes(audience));
    if (shared.length === 0) {
      const [has, wanted] = [claims.aud, audiences].map((list) => JSON.stringify(list));
      return { refusal: `token audiences ${has} is invalid for the target audiences ${wanted}` };
    }
    // Another API server may have stored the pod a moment ago.
    if (this.#findGone(claims)) await this.#store.catchUp();
    const gone = this.#findGone(claims);
    return gone
      ? { refusal: `the service account token has been invalidated: its ${gone} is gone` }
      : { user, audiences: shared };
  }

  #remember(digest: string, claims: Claims): Signed {
    const signed = { claims, user: userOf(claims) };
    this.#signed.set(digest, signed);
    return signed;
  }

  #findGone({ 'kubernetes.io': { namespace, serviceaccount, pod, secret, node } }: Claims): string | undefined {
    if (!this.#exists(ServiceAccounts, namespace, serviceaccount)) return 'service account';
    if (secret && !this.#exists(Secrets, namespace, secret)) return 'secret';
    // Beside a pod, the node is only information.
    if (pod) return this.#exists(Pods, namespace, pod) ? undefined : 'pod';
    return node && !this.#exists(Nodes, undefined, node) ? 'node' : undefined;
  }

  #exists(resource: Resource, namespace: string | undefined, { name, uid }: Reference): boolean {
    const entry = this.#store.get(resource, namespace, name);
    if (!entry) return false;
    let lifetime = this.#lifetimes.get(entry);
    if (!lifetime) {
      const { metadata } = entry.decode();
      const deletedAt = metadata.deletionTimestamp ? Date.parse(metadata.deletionTimestamp) : Number.POSITIVE_INFINITY;
      lifetime = { uid: metadata.uid, endsAt: deletedAt + DELETION_LEEWAY_MS };
      this.#lifetimes.set(entry, lifetime);
    }
    return lifetime.uid === uid && Date.now() < lifetime.endsAt;
  }
}

function userOf({ jti, 'kubernetes.io': { namespace, serviceaccount, pod, node } }: Claims): User {
  const facts = {
    'credential-id': `JTI=${jti}`,
    'pod-name': pod?.name,
    'pod-uid': pod?.uid,
    'node-name': node?.name,
    'node-uid': node?.uid,
  };
  const extra: Record<string, string[]> = {};
  for (const [key, value] of Object.entries(facts)) if (value) extra[`authentication.kubernetes.io/${key}`] = [value];
  const username = serviceAccountUsername(namespace, serviceaccount.name);
  return asAuthenticated({ username, uid: serviceaccount.uid, groups: serviceAccountGroups(namespace), extra });
}
