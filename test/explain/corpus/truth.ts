// Whether a case really works, found out by using it. Nothing here shares code or reasoning with `why`.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { checkServerIdentity } from 'node:tls';
import { Ingresses, Pods, type Resource, Services } from '@coracle/api';
import type { Client } from '@coracle/client';

export interface Place {
  client: Client;
  namespace: string;
}

export type Truth = (place: Place) => Promise<boolean>;

/** The body of a 200 answer. */
async function page(options: https.RequestOptions): Promise<string | undefined> {
  try {
    const request = (options.protocol ? https : http).get({
      agent: false,
      signal: AbortSignal.timeout(5000),
      ...options,
    });
    const [response] = await once(request, 'response');
    if (options.servername && checkServerIdentity(options.servername, response.socket.getPeerCertificate()))
      return undefined;
    const body = await text(response);
    return response.statusCode === 200 ? body : undefined;
  } catch {
    return undefined;
  }
}

const podsIn = async ({ client, namespace }: Place) =>
  (await client.list(Pods, { namespace })).items.filter(({ metadata }) => !metadata.deletionTimestamp);

/** Every port of the Service answers, with `expected` if that is given. It is asked often enough to meet each pod. */
export const serves =
  (name = 'web', expected = ''): Truth =>
  async ({ client, namespace }) => {
    const { clusterIP: host, ports = [] } = (await client.get(Services, { namespace, name })).spec;
    const pages = await Promise.all(
      ports.flatMap(({ port }) => Array.from({ length: 20 }, () => page({ host, port }))),
    );
    return pages.every((body) => body?.includes(expected));
  };

/** A closed UDP port answers with an error, and an open one with nothing. */
export const takesDatagrams: Truth = async ({ client, namespace }) => {
  const { clusterIP } = (await client.get(Services, { namespace, name: 'web' })).spec;
  const socket = createSocket('udp4');
  socket.connect(80, clusterIP, () => socket.send('?'));
  const isRefused = await once(socket, 'error', { signal: AbortSignal.timeout(1500) }).then(
    () => true,
    () => false,
  );
  socket.close();
  return !isRefused;
};

/** Just so many pods are there, and each answers on port 8080 of its own address, and passes for Ready. */
export const podsAnswer =
  (count: number, expected = ''): Truth =>
  async (place) => {
    const pods = await podsIn(place);
    const isReady = ({ status }) =>
      status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    const pages = await Promise.all(pods.map(({ status: { podIP: host } }) => host && page({ host, port: 8080 })));
    return pods.length === count && pods.every(isReady) && pages.every((body) => body?.includes(expected));
  };

/** So many programs have run to a good end. */
export const finished =
  (count = 1): Truth =>
  async (place) =>
    (await podsIn(place)).filter(({ status }) => status.containerStatuses?.[0]?.state?.terminated?.exitCode === 0)
      .length === count;

/** The Ingress's host answers at its address, over TLS if asked, and then with a certificate for that host. */
export const isRouted =
  ({ tls = false } = {}): Truth =>
  async ({ client, namespace }) => {
    const host = (await client.get(Ingresses, { namespace, name: 'web' })).status.loadBalancer?.ingress?.[0]?.ip;
    const servername = `${namespace}.test`;
    const secure = tls && { protocol: 'https:', servername, rejectUnauthorized: false };
    return host !== undefined && (await page({ host, headers: { host: servername }, ...secure })) !== undefined;
  };

export const holds =
  (resource: Resource, name: string, test: (object) => boolean): Truth =>
  async ({ client, namespace }) =>
    test(await client.find(resource, { namespace, name }));
