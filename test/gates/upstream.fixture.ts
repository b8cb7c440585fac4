// Coracle's API server and upstream's, side by side, with no controllers.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { loadKubeconfig } from '@coracle/client';
import { afterAll } from 'vitest';
import { clusterTest } from '../support/index.ts';
import { startUpstream, type Upstream } from '../support/upstream.ts';

interface Options {
  body?: unknown;
  /** A user to impersonate. One with a node's name is in the group of nodes. */
  as?: string;
}

/** Sends a path exactly as it is spelled. A PATCH is a merge patch. A watch is closed unread, and has no body. */
export type Server = (
  method: string,
  path: string,
  options?: Options,
) => Promise<{ code: number; body?; warnings?: string[] }>;

async function connect(kubeconfig: string): Promise<Server> {
  const { servers, ca, cert, key, token } = await loadKubeconfig({ kubeconfig });
  const agent = new Agent({ ca, cert, key, keepAlive: true });
  const credentials = token && { authorization: `Bearer ${await token()}` };
  return async (method, path, { body, as } = {}) => {
    const sent = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      ...credentials,
      ...(as && { 'impersonate-user': as }),
      ...(as?.startsWith('system:node:') && { 'impersonate-group': 'system:nodes' }),
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(sent),
    };
    const [answer]: IncomingMessage[] = await once(
      request(servers[0], { method, path, headers, agent }).end(sent),
      'response',
    );
    const code = answer.statusCode ?? 0;
    if (code === 200 && /watch/.test(unescape(path))) {
      answer.destroy();
      return { code };
    }
    const content = await text(answer);
    return {
      code,
      body: content.startsWith('{') ? JSON.parse(content) : undefined,
      warnings: answer.headersDistinct.warning,
    };
  };
}

/** A `test` with `servers`: Coracle, then upstream. */
export function comparingTest() {
  let starting: Promise<Upstream> | undefined;
  afterAll(async () => (await starting)?.stop());
  return clusterTest({ without: ['controller-manager', 'scheduler'] }, ['kube-apiserver']).extend<{
    servers: Server[];
  }>({
    async servers({ cluster }, use) {
      const apiServerFlags = { 'enable-admission-plugins': 'NodeRestriction' };
      starting ??= startUpstream({ controllerManager: false, scheduler: false, apiServerFlags });
      await use([await connect(cluster.kubeconfig), await connect((await starting).kubeconfig)]);
    },
  });
}

/** Creates the object on every server, unless it is there. */
export async function createOn(servers: Server[], path: string, body: object): Promise<void> {
  for (const server of servers) {
    const answer = await server('POST', path, { body });
    if (answer.code !== 201 && answer.code !== 409) throw new Error(`POST ${path}: ${answer.body?.message}`);
  }
}
