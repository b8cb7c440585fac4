import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { EndpointSlices, Events, Ingresses, ingressAddress, parseCidr, Secrets, Services } from '@coracle/api';
import { WebSocketServer } from 'ws';
import { until } from '../support/index.ts';

export const backend = (name, port = { number: 80 }) => ({ service: { name, port } });
export const path = (pathType, path, ...target) => ({ pathType, path, backend: backend(...target) });

/** A self-signed certificate whose common name is `name`. */
export function keyPair(name, host, algorithm = ['ec', '-pkeyopt', 'ec_paramgen_curve:P-256']) {
  const subject = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=DNS:${host}`];
  const args = ['req', '-x509', '-nodes', '-keyout', '-', '-newkey', ...algorithm, ...subject];
  const [key, cert] = execFileSync('openssl', args, { encoding: 'utf8', stdio: 'pipe' }).split(/(?=-----BEGIN)/);
  return { key, cert };
}

/** Says what it was asked. `/stream` and WebSockets echo as they receive. */
export function echoServer() {
  const server = http.createServer(async (request, response) => {
    if (request.url === '/stream') return void request.pipe(response);
    const hash = createHash('sha256');
    for await (const chunk of request) hash.update(chunk);
    response.end(JSON.stringify({ url: request.url, headers: request.headers, sha256: hash.digest('hex') }));
  });
  new WebSocketServer({ server }).on('connection', (socket) => socket.on('message', (data) => socket.send(data)));
  return server;
}

/** Echoes a stream over HTTP/2 and ends it with a trailer, as gRPC does. */
export function grpcLikeServer() {
  return http2.createServer().on('stream', (stream) => {
    stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' })).pipe(stream);
  });
}

/** Builders and clients for one test, whose host is its namespace's name under `.test`. */
export function siteIn({ client, local }, namespace, signal) {
  const address = ingressAddress(parseCidr(local.ranges.loadBalancers));
  const host = `${namespace}.test`;

  async function ask(path, { tls = false, body, headers, ...options } = {}) {
    const target = { host: address, path, agent: false, rejectUnauthorized: false, headers: { host, ...headers } };
    const request = (tls ? https : http).request({ ...target, signal: AbortSignal.timeout(20_000), ...options });
    const [response] = await once(request.end(body), 'response');
    const certificate = response.socket.getPeerCertificate?.().subject.CN;
    return { status: response.statusCode, certificate, body: await text(response) };
  }

  /** A Service with no selector, whose one endpoint is written by hand. */
  async function serviceAt(name, endpoint, port, appProtocol) {
    await client.create(Services, { metadata: { namespace, name }, spec: { ports: [{ port: 80, appProtocol }] } });
    await client.create(EndpointSlices, {
      metadata: { namespace, name, labels: { 'kubernetes.io/service-name': name } },
      addressType: 'IPv4',
      ports: [{ port }],
      endpoints: [{ addresses: [endpoint] }],
    });
  }

  return {
    address,
    host,
    ask,
    serviceAt,
    answers: (path, status = 200, options = {}) => until(async () => (await ask(path, options)).status === status),
    ingress: (name, paths, spec = {}, annotations = {}) =>
      client.create(Ingresses, {
        metadata: { namespace, name, annotations },
        spec: { rules: [{ host, http: { paths } }], ...spec },
      }),
    secret: (name, { cert, key }) =>
      client.apply(Secrets, {
        metadata: { namespace, name },
        type: 'kubernetes.io/tls',
        data: { 'tls.crt': btoa(cert), 'tls.key': btoa(key) },
      }),
    /** Puts a server of this process behind a Service. */
    async serve(name, server, appProtocol) {
      await once(server.listen({ port: 0, host: local.ranges.gateway, signal }), 'listening');
      await serviceAt(name, local.ranges.gateway, server.address().port, appProtocol);
    },
    async warnings() {
      const { items } = await client.list(Events, { namespace, fieldSelector: 'involvedObject.kind=Ingress' });
      return items.map(({ involvedObject, message }) => `${involvedObject.name}: ${message}`).sort();
    },
  };
}
