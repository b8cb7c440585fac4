// gRPC to one member of etcd.
import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { type ChannelOptions, Client, credentials, Metadata, status } from '@grpc/grpc-js';
import { setDeadline } from './deadline.ts';
import type { Method } from './etcd-protocol.ts';

export interface EtcdOptions {
  readonly servers: readonly string[];
  /** How long a read of one key or a write may take. */
  readonly deadlineMs?: number;
  readonly tls?: { readonly ca?: Buffer; readonly cert?: Buffer; readonly key?: Buffer };
}

export class EtcdError extends Error {
  /** `unreachable`: no member took the call. `unanswered`: one may have carried it out. */
  readonly outcome: 'unreachable' | 'unanswered' | 'full' | 'refused';

  constructor(outcome: EtcdError['outcome'], message: string) {
    super(message);
    this.outcome = outcome;
  }
}

const CHANNEL_OPTIONS: ChannelOptions = {
  // Over the default of 4 MiB, a watch silently delivers nothing.
  'grpc.max_receive_message_length': -1,
  // Gives each client a connection of its own.
  'grpc.use_local_subchannel_pool': 1,
  'grpc.initial_reconnect_backoff_ms': 20,
  'grpc.max_reconnect_backoff_ms': 500,
  'grpc.keepalive_time_ms': 10_000,
  'grpc.keepalive_timeout_ms': 5000,
  'grpc.enable_retries': 0,
  'grpc.enable_channelz': 0,
  'grpc.enable_http_proxy': 0,
  'grpc.service_config_disable_resolution': 1,
  'grpc-node.flow_control_window': 4 * 1024 * 1024,
};

/** Each has a connection of its own, so that the watch never waits behind a transaction. */
export interface Member {
  readonly calls: Client;
  readonly watches: Client;
}

export function connect({ protocol, hostname, port }: URL, tls: EtcdOptions['tls']): Member {
  const target = `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
  const host = hostname.replace(/^\[|\]$/g, '');
  const security =
    protocol === 'https:'
      ? credentials.createSsl(tls?.ca, tls?.key, tls?.cert, {
          checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
        })
      : credentials.createInsecure();
  // gRPC would send an IP address as the TLS server name, which Node refuses. The certificate must still name it.
  const serverName = protocol === 'https:' && isIP(host) ? { 'grpc.ssl_target_name_override': 'etcd' } : {};
  const open = () => new Client(target, security, { ...CHANNEL_OPTIONS, ...serverName });
  return { calls: open(), watches: open() };
}

export function invoke<Request, Response>(
  { calls }: Member,
  { path, encode, decode }: Method<Request, Response>,
  request: Request,
  deadlineMs: number,
): Promise<Response> {
  return new Promise((resolve, reject) => {
    const call = calls.makeUnaryRequest(path, encode, decode, request, requireLeader(), (error, response) => {
      callOff();
      if (response) resolve(response);
      else reject(error && new EtcdError(outcomeOf(error), error.details));
    });
    const callOff = setDeadline(deadlineMs, () => {
      reject(new EtcdError('unanswered', `${deadlineMs} ms have passed`));
      call.cancel();
    });
  });
}

/** A member that is cut off from its leader then refuses at once, and ends its watches. */
export function requireLeader(): Metadata {
  const metadata = new Metadata();
  metadata.set('hasleader', 'true');
  return metadata;
}

interface GrpcFailure {
  readonly code: status;
  readonly details: string;
}

const DEFINITE_REFUSALS = [status.INVALID_ARGUMENT, status.OUT_OF_RANGE, status.PERMISSION_DENIED];

function outcomeOf({ code, details }: GrpcFailure): EtcdError['outcome'] {
  if (details.includes('database space exceeded')) return 'full';
  if (/^(No connection established|Name resolution failed|etcdserver: no leader)/.test(details)) return 'unreachable';
  return DEFINITE_REFUSALS.includes(code) ? 'refused' : 'unanswered';
}
