import {
  messageOf,
  type Pod,
  ServiceAccounts,
  type ServiceAccountTokenProjection,
  type TokenRequest,
} from '@coracle/api';
import type { Environment } from '@coracle/client';

interface Token {
  text: string;
  renewAt: number;
  expiresAt: number;
}

const DAY_MS = 24 * 3600_000;
const RETRY_INTERVAL_MS = 10_000;

/** A token is renewed when four fifths of its life are over, and at least daily. */
export const renewalTime = (now: number, expiresAt: number) => now + Math.min(0.8 * (expiresAt - now), DAY_MS);

/** The service account tokens of one pod. Each is bound to the pod, and dies with it. */
export class PodTokens {
  readonly #environment: Pick<Environment, 'client' | 'log'>;
  readonly #tokens = new Map<string, Token>();

  constructor(environment: Pick<Environment, 'client' | 'log'>) {
    this.#environment = environment;
  }

  get renewAt(): number {
    return Math.min(...[...this.#tokens.values()].map(({ renewAt }) => renewAt));
  }

  async get(pod: Pod, projection: ServiceAccountTokenProjection): Promise<string> {
    const key = `${projection.expirationSeconds}/${projection.audience}`;
    const held = this.#tokens.get(key);
    if (held && Date.now() < held.renewAt) return held.text;
    const token = await this.#request(pod, projection).catch((error) => {
      if (!held || Date.now() >= held.expiresAt) throw new Error(`failed to fetch token: ${messageOf(error)}`);
      this.#environment.log.warn({ pod: pod.metadata.name, error: messageOf(error) }, 'cannot renew a token yet');
      return { ...held, renewAt: Date.now() + RETRY_INTERVAL_MS };
    });
    this.#tokens.set(key, token);
    return token.text;
  }

  async #request({ metadata, spec }: Pod, { audience, expirationSeconds = 3600 }: ServiceAccountTokenProjection) {
    const account = { namespace: metadata.namespace, name: spec.serviceAccountName ?? 'default' };
    const boundObjectRef = { apiVersion: 'v1', kind: 'Pod', name: metadata.name, uid: metadata.uid };
    const body = {
      apiVersion: 'authentication.k8s.io/v1',
      kind: 'TokenRequest',
      spec: { audiences: audience ? [audience] : [], expirationSeconds, boundObjectRef },
    };
    const { client } = this.#environment;
    const options = { body, timeoutMs: 10_000 };
    const { status } = await client.subresource<TokenRequest>('POST', ServiceAccounts, account, 'token', options);
    const expiresAt = Date.parse(status.expirationTimestamp);
    // A node whose clock runs ahead must not ask again and again.
    const renewAt = Math.max(renewalTime(Date.now(), expiresAt), Date.now() + RETRY_INTERVAL_MS);
    return { text: status.token, renewAt, expiresAt };
  }
}
