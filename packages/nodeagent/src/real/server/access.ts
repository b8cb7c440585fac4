// Who may use the agent's port. The agent knows no users and no roles, so it asks the API server: a TokenReview says
// whose a token is, and a SubjectAccessReview whether that user may use this subresource of this Node.
// Upstream's counterpart is pkg/kubelet/server/auth.go.
import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { messageOf, SubjectAccessReviews, TokenReviews, type UserInfo } from '@coracle/api';
import { AUTHENTICATED } from '@coracle/api/access';
import type { Client } from '@coracle/client';
import { tokenBucket } from '../../system/token-bucket.ts';
import { HttpError } from './containers.ts';
import { ExpiringCache } from './expiring-cache.ts';

/** It has authorized the user for whom it asks. */
const API_SERVER_NAME = 'system:kube-apiserver';

const MAX_REMEMBERED = 1024;
const [USER_KEPT_MS, PERMISSION_KEPT_MS, REFUSAL_KEPT_MS] = [120_000, 300_000, 5000];
const MAX_TOKEN_LENGTH = 16 * 1024;
/** For one address. Reviews take the seats that the API server keeps for the nodes' own work. */
const [REVIEWS_PER_SECOND, REVIEWS_AT_ONCE] = [10, 50];

/** By the first part of the path. Any one of them will do, and every other path is `proxy`. */
const SUBRESOURCES = new Map([
  ['metrics', ['metrics']],
  ['stats', ['stats']],
  ['logs', ['log']],
  ['pods', ['pods', 'proxy']],
  ['healthz', ['healthz', 'proxy']],
]);
const VERBS: Record<string, string> = { GET: 'get', HEAD: 'get', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };

/** The user of a client certificate that the cluster's authority has signed. */
function certifiedUser(socket: Socket): UserInfo | undefined {
  if (!(socket instanceof TLSSocket && socket.authorized)) return undefined;
  const { CN: username, O: groups = [] } = socket.getPeerCertificate().subject ?? {};
  return typeof username === 'string' ? { username, groups: [groups, AUTHENTICATED].flat() } : undefined;
}

export const isApiServer = (socket: Socket) => certifiedUser(socket)?.username === API_SERVER_NAME;

export class Access {
  readonly #client: Client;
  readonly #nodeName: string;
  readonly #users = new ExpiringCache<UserInfo | undefined>(MAX_REMEMBERED, (user) =>
    user ? USER_KEPT_MS : REFUSAL_KEPT_MS,
  );
  readonly #decisions = new ExpiringCache<boolean>(MAX_REMEMBERED, (allowed) =>
    allowed ? PERMISSION_KEPT_MS : REFUSAL_KEPT_MS,
  );
  readonly #allowances = new ExpiringCache<() => boolean>(MAX_REMEMBERED, () => Number.POSITIVE_INFINITY);

  constructor(client: Client, nodeName: string) {
    this.#client = client;
    this.#nodeName = nodeName;
  }

  /** Throws unless the caller may use the route of this name. */
  async check(request: IncomingMessage, route: string): Promise<void> {
    if (isApiServer(request.socket)) return;
    const user = certifiedUser(request.socket) ?? (await this.#userOfToken(request));
    if (!user) throw new HttpError(401, 'Unauthorized');
    // A WebSocket begins with a GET, and scrapers are given `get`. It must not let them run commands in pods.
    const verb = (!request.headers.upgrade && VERBS[request.method ?? '']) || 'create';
    const subresources = SUBRESOURCES.get(route) ?? ['proxy'];
    for (const subresource of subresources) if (await this.#isAllowed(request, user, verb, subresource)) return;
    const asked = `user=${user.username}, verb=${verb}, resource=nodes, subresource(s)=[${subresources.join(' ')}]`;
    throw new HttpError(403, `Forbidden (${asked})`);
  }

  async #userOfToken(request: IncomingMessage): Promise<UserInfo | undefined> {
    const token = /^bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!token || token.length > MAX_TOKEN_LENGTH) return undefined;
    return this.#users.get(digestOf(token), async () => {
      const { status } = await this.#review(request, () =>
        this.#client.create(TokenReviews, { metadata: {}, spec: { token } }),
      );
      return status?.authenticated ? status.user : undefined;
    });
  }

  #isAllowed(request: IncomingMessage, { username, ...more }: UserInfo, verb: string, subresource: string) {
    const resourceAttributes = { verb, version: 'v1', resource: 'nodes', subresource, name: this.#nodeName };
    const spec = { user: username, ...more, resourceAttributes };
    return this.#decisions.get(digestOf(JSON.stringify(spec)), async () => {
      const { status } = await this.#review(request, () =>
        this.#client.create(SubjectAccessReviews, { metadata: {}, spec }),
      );
      return status?.allowed === true;
    });
  }

  async #review<T>({ socket }: IncomingMessage, ask: () => Promise<T>): Promise<T> {
    const address = socket.remoteAddress ?? '';
    const mayAsk = await this.#allowances.get(address, async () => tokenBucket(REVIEWS_PER_SECOND, REVIEWS_AT_ONCE));
    if (!mayAsk()) throw new HttpError(429, `too many new credentials from ${address}; try again in a second`);
    return ask().catch((error) => {
      throw new HttpError(503, `the API server cannot be asked whether this request is allowed: ${messageOf(error)}`);
    });
  }
}

const digestOf = (text: string) => createHash('sha256').update(text).digest('base64');
