// Probes and hooks over the network. Failures are worded as Kubernetes words them.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { connect, isIP } from 'node:net';
import { isLinkLocal, messageOf } from '@coracle/api';
import { Client, credentials, status as grpcStatus, type ServiceError } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import type { NetworkCheck } from '../../model/host.ts';
import { MAX_TIMER_MS } from '../../system/timing.ts';

type Check<Type> = Extract<NetworkCheck, { type: Type }>;

const MAX_REDIRECTS = 10;
const DEFAULT_HEADERS = { 'user-agent': 'kube-probe/1.34', accept: '*/*' };
const SERVING_STATUSES = ['UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN'];
const ERROR_WORDS: Record<string, string> = {
  ECONNREFUSED: 'connect: connection refused',
  ECONNRESET: 'read: connection reset by peer',
  EHOSTUNREACH: 'connect: no route to host',
  ENETUNREACH: 'connect: network is unreachable',
};

export async function checkNetwork(check: NetworkCheck, stop: AbortSignal): Promise<string | undefined> {
  const attempt = new AbortController();
  const abort = () => attempt.abort();
  const timer = setTimeout(abort, Math.min(check.timeoutSeconds * 1000, MAX_TIMER_MS));
  stop.addEventListener('abort', abort);
  try {
    const address = isIP(check.host) === 4 ? check.host : (await lookup(check.host, 4)).address;
    // A cloud's metadata service lives there. Pods cannot reach it, so neither may their probes.
    if (isLinkLocal(address)) return `${check.host} is a link-local address, which pods may not reach`;
    if (check.type === 'http') return await checkHttp(check, address, attempt.signal);
    if (check.type === 'grpc') return await checkGrpc(check, address);
    await once(connect({ host: address, port: check.port, signal: attempt.signal }).on('error', abort), 'connect');
    return undefined;
  } catch (error) {
    return describeFailure(check, error);
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
    abort();
  }
}

function describeFailure(check: NetworkCheck, error: unknown): string {
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  const dial = `dial tcp ${check.host}:${check.port}`;
  const timedOut =
    check.type === 'http'
      ? 'context deadline exceeded (Client.Timeout exceeded while awaiting headers)'
      : `${dial}: i/o timeout`;
  const problem = code === 'ABORT_ERR' ? timedOut : `${dial}: ${ERROR_WORDS[code] ?? messageOf(error)}`;
  return check.type === 'http' ? `Get "${urlOf(check)}": ${problem}` : problem;
}

const urlOf = ({ secure, host, port, path }: Check<'http'>) =>
  `${secure ? 'https' : 'http'}://${host}:${port}${path.startsWith('/') ? '' : '/'}${path}`;

/** A redirect is followed on the same host. One to another host counts as success. */
async function checkHttp(check: Check<'http'>, address: string, signal: AbortSignal): Promise<string | undefined> {
  let url = new URL(urlOf(check));
  for (let redirects = 0; redirects < MAX_REDIRECTS; redirects++) {
    const { statusCode = 0, headers } = await get(url, address, check.headers, signal);
    if (check.anyStatus) return undefined;
    if (statusCode < 200 || statusCode >= 400) return `HTTP probe failed with statuscode: ${statusCode}`;
    const next = statusCode >= 300 && headers.location ? new URL(headers.location, url) : undefined;
    if (next?.hostname !== url.hostname) return undefined;
    url = next;
  }
  return `Get "${urlOf(check)}": stopped after ${MAX_REDIRECTS} redirects`;
}

function get(url: URL, address: string, own: Check<'http'>['headers'], signal: AbortSignal): Promise<IncomingMessage> {
  const request = url.protocol === 'https:' ? httpsRequest : httpRequest;
  const headers = new Map(Object.entries({ ...DEFAULT_HEADERS, host: url.host }));
  for (const { name } of own) headers.delete(name.toLowerCase());
  for (const { name, value } of own) {
    const earlier = headers.get(name.toLowerCase());
    headers.set(name.toLowerCase(), earlier && value ? `${earlier}, ${value}` : earlier || value);
  }
  return new Promise((resolve, reject) => {
    // A probe asks whether the pod answers, not who it is.
    const options = {
      hostname: address,
      headers: Object.fromEntries(headers),
      agent: false,
      rejectUnauthorized: false,
      signal,
    };
    request(url, options, (response) => resolve(response.on('error', reject).destroy()))
      .on('error', reject)
      .end();
  });
}

/** Calls the standard health service, whose request and answer each have one field. */
function checkGrpc({ port, service, timeoutSeconds }: Check<'grpc'>, address: string): Promise<string | undefined> {
  const target = `${address}:${port}`;
  const options = { 'grpc.enable_http_proxy': 0, 'grpc.enable_channelz': 0, 'grpc.use_local_subchannel_pool': 1 };
  const client = new Client(`ipv4:${target}`, credentials.createInsecure(), options);
  const encode = (name: string) => Buffer.from(protobuf.Writer.create().uint32(0x0a).string(name).finish());
  const decode = (bytes: Buffer) => SERVING_STATUSES[bytes[0] === 0x08 ? (bytes[1] ?? 0) : 0];
  const deadline = Date.now() + timeoutSeconds * 1000;
  return new Promise((resolve) => {
    client.makeUnaryRequest('/grpc.health.v1.Health/Check', encode, decode, service, { deadline }, (error, status) => {
      client.close();
      if (error) resolve(describeGrpcFailure(error, target, timeoutSeconds));
      else resolve(status === 'SERVING' ? undefined : `service unhealthy (responded with "${status}")`);
    });
  });
}

function describeGrpcFailure({ code, message }: ServiceError, target: string, timeoutSeconds: number): string {
  switch (code) {
    case grpcStatus.UNAVAILABLE:
      return `timeout: failed to connect service "${target}" within ${timeoutSeconds}s: ${message}`;
    case grpcStatus.UNIMPLEMENTED:
      return `error: this server does not implement the grpc health protocol (grpc.health.v1.Health): ${message}`;
    case grpcStatus.DEADLINE_EXCEEDED:
      return `timeout: health rpc did not complete within ${timeoutSeconds}s`;
    default:
      return `error: health rpc probe failed: ${message}`;
  }
}
