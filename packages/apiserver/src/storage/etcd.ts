import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import {
  type ChannelOptions,
  type ClientDuplexStream,
  type ClientUnaryCall,
  credentials,
  Metadata,
  status,
} from '@grpc/grpc-js';
// A Host holds etcd3's raw clients for one member. The layers above it are unsafe here: they resend
// transactions, and their watcher loses events.
import { Host } from 'etcd3/lib/connection-pool.js';
import type * as Rpc from 'etcd3/lib/rpc.js';
import { setDeadline } from './deadline.ts';

export interface EtcdOptions {
  readonly servers: readonly string[];
  readonly tls?: { readonly ca?: Buffer; readonly cert?: Buffer; readonly key?: Buffer };
}

export const DEADLINE_MS = 2500;
/** For calls whose work grows with the database. */
const BULK_DEADLINE_MS = 30_000;

export type WatchStream = ClientDuplexStream<Rpc.IWatchRequest, Rpc.IWatchResponse>;

export class EtcdError extends Error {
  /** `unreachable`: no member took the call. `unanswered`: one may have carried it out. */
  readonly outcome: 'unreachable' | 'unanswered' | 'full' | 'refused';

  constructor(outcome: EtcdError['outcome'], message: string) {
    super(message);
    this.outcome = outcome;
  }
}

const channelOptions: ChannelOptions = {
  // Over the default of 4 MiB, a watch silently delivers nothing.
  'grpc.max_receive_message_length': -1,
  // Gives each client a connection of its own, so that the watch never waits behind a transaction.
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

/** Talks to one member at a time, and moves on to the next when that one fails. */
export class Etcd {
  readonly #members: Host[];
  #current = 0;
  /** Called when calls move to another member, so that the watch can follow. */
  onSwitch: () => void = () => {};

  constructor({ servers, tls }: EtcdOptions) {
    this.#members = servers.map((server) => connect(new URL(server), tls));
  }

  /** Goes to another member only if this one is known not to have taken it. */
  transact(request: Rpc.ITxnRequest): Promise<Rpc.ITxnResponse> {
    return this.#call('KV', 'txn', request, DEADLINE_MS);
  }

  /** Linearizable, like every range. */
  async get(key: string): Promise<Rpc.IRangeResponse> {
    return this.#call('KV', 'range', { key: Buffer.from(key) }, DEADLINE_MS);
  }

  scan(request: Rpc.IRangeRequest): Promise<Rpc.IRangeResponse> {
    return this.#call('KV', 'range', request, BULK_DEADLINE_MS);
  }

  async compact(revision: number, { physical } = { physical: false }): Promise<void> {
    await this.#call('KV', 'compact', { revision, physical }, BULK_DEADLINE_MS);
  }

  /** Gives back the space that compaction freed, and lifts the alarm that makes etcd refuse puts. */
  async reclaimSpace(): Promise<void> {
    for (const member of this.#members) await invoke(member, 'Maintenance', 'defragment', {}, BULK_DEADLINE_MS);
    const { alarms } = await this.#call<Rpc.IAlarmResponse>('Maintenance', 'alarm', { action: 'Get' }, DEADLINE_MS);
    for (const { memberID, alarm } of alarms.filter((each) => each.alarm === 'Nospace')) {
      await this.#call('Maintenance', 'alarm', { action: 'Deactivate', memberID, alarm }, DEADLINE_MS);
    }
  }

  /** Opens a stream on the current member. `abandon` moves on from that member. */
  watch(): { stream: WatchStream; abandon(): void } {
    const member = this.#member();
    const client = member.getServiceClient('Watch');
    const stream: WatchStream = Reflect.get(client, 'watch').call(client, requireLeader());
    return { stream, abandon: () => this.#abandon(member) };
  }

  close(): void {
    for (const member of this.#members) member.close();
  }

  async #call<T>(service: Service, method: string, request: object, deadlineMs: number): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const member = this.#member();
      try {
        return await invoke<T>(member, service, method, request, deadlineMs);
      } catch (error) {
        const outcome = error instanceof EtcdError ? error.outcome : 'refused';
        if (outcome === 'unreachable' || outcome === 'unanswered') this.#abandon(member);
        if (outcome !== 'unreachable' || attempt >= this.#members.length) throw error;
      }
    }
  }

  #member(): Host {
    const member = this.#members[this.#current];
    if (!member) throw new Error('--etcd-servers names no server');
    return member;
  }

  #abandon(member: Host): void {
    if (member !== this.#member() || this.#members.length === 1) return;
    this.#current = (this.#current + 1) % this.#members.length;
    this.onSwitch();
  }
}

function connect({ protocol, hostname, port }: URL, tls: EtcdOptions['tls']): Host {
  const target = `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
  if (protocol !== 'https:') return new Host(target, credentials.createInsecure(), channelOptions);
  const host = hostname.replace(/^\[|\]$/g, '');
  const security = credentials.createSsl(tls?.ca, tls?.key, tls?.cert, {
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  });
  // gRPC would send an IP address as the TLS server name, which Node refuses. The certificate must still name it.
  const serverName = isIP(host) ? { 'grpc.ssl_target_name_override': 'etcd' } : {};
  return new Host(target, security, { ...channelOptions, ...serverName });
}

type Service = 'KV' | 'Maintenance';

function invoke<T>(member: Host, service: Service, method: string, request: object, deadlineMs: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const client = member.getServiceClient(service);
    const done = (error: GrpcFailure | null, response: T) => {
      callOff();
      if (error) reject(new EtcdError(outcomeOf(error), error.details));
      else resolve(response);
    };
    const call: ClientUnaryCall = Reflect.get(client, method).call(client, request, requireLeader(), done);
    const callOff = setDeadline(deadlineMs, () => {
      reject(new EtcdError('unanswered', `${deadlineMs} ms have passed`));
      call.cancel();
    });
  });
}

/** A member that is cut off from its leader then refuses at once, and ends its watches. */
function requireLeader(): Metadata {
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
