import { Client, type ClientReadableStream, credentials, Metadata, status } from '@grpc/grpc-js';
import { fromJSON, type MethodDefinition } from '@grpc/proto-loader';
import protobuf from 'protobufjs';
import containersProto from '../../../../../proto/containerd-containers.proto';
import eventsProto from '../../../../../proto/containerd-events.proto';
import imagesProto from '../../../../../proto/containerd-images.proto';
import snapshotsProto from '../../../../../proto/containerd-snapshots.proto';
import tasksProto from '../../../../../proto/containerd-tasks.proto';
import criProto from '../../../../../proto/cri.proto';
import type { CriResponses } from './cri-messages.ts';

const DEFAULT_TIMEOUT_SECONDS = 120;

interface Envelope {
  topic: string;
  event: { value: Buffer };
}

/** The runtime's own words, without gRPC's prefix. */
export class CriError extends Error {
  readonly code: status;

  constructor(code: status, message: string) {
    super(message);
    this.code = code;
  }
}

export function ignoreNotFound(error: unknown): undefined {
  if (error instanceof CriError && error.code === status.NOT_FOUND) return undefined;
  throw error;
}

/** gRPC calls to containerd's socket. */
export class CriConnection {
  readonly #client: Client;
  readonly #messages = new protobuf.Root();
  readonly #methods = new Map<string, MethodDefinition<object, object>>();

  constructor(endpoint: string) {
    for (const text of [criProto, containersProto, eventsProto, imagesProto, snapshotsProto, tasksProto])
      protobuf.parse(text, this.#messages);
    const definitions = fromJSON(this.#messages.toJSON(), { longs: Number, enums: String, defaults: true });
    for (const [service, definition] of Object.entries(definitions)) {
      if ('format' in definition) continue;
      for (const [name, method] of Object.entries(definition)) {
        // Several services have a method called Get.
        this.#methods.set(name === 'Get' ? `${service.split('.').at(-1)}.Get` : name, method);
      }
    }
    this.#client = new Client(
      endpoint.startsWith('/') ? `unix://${endpoint}` : endpoint,
      credentials.createInsecure(),
      {
        // The default back-off would notice a restarted containerd seconds late.
        'grpc.initial_reconnect_backoff_ms': 20,
        'grpc.max_reconnect_backoff_ms': 250,
        'grpc.max_receive_message_length': 16 * 1024 * 1024,
        'grpc.enable_channelz': 0,
        'grpc.enable_retries': 0,
        'grpc.enable_http_proxy': 0,
      },
    );
  }

  call<Name extends keyof CriResponses>(
    name: Name,
    request: object,
    { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, signal }: { timeoutSeconds?: number; signal?: AbortSignal } = {},
  ): Promise<CriResponses[Name]> {
    const { path, requestSerialize, responseDeserialize } = this.#method(name);
    const metadata = new Metadata();
    if (path.startsWith('/containerd.')) metadata.set('containerd-namespace', 'k8s.io');
    const options = { deadline: Date.now() + timeoutSeconds * 1000 };
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const cancel = () => call.cancel();
      const call = this.#client.makeUnaryRequest(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        metadata,
        options,
        (error, answer) => {
          signal?.removeEventListener('abort', cancel);
          if (error) reject(new CriError(error.code, error.details));
          // `CriResponses` states what the .proto file decodes to.
          else resolve(answer as CriResponses[Name]);
        },
      );
      signal?.addEventListener('abort', cancel);
    });
  }

  subscribe(filters: string[]): ClientReadableStream<Envelope> {
    const { path, requestSerialize, responseDeserialize } = this.#method('Subscribe');
    const decode = (bytes: Buffer) => responseDeserialize(bytes) as Envelope;
    return this.#client.makeServerStreamRequest(path, requestSerialize, decode, { filters });
  }

  decodeTaskExit(bytes: Buffer): { containerId?: string; id?: string } {
    return this.#messages.lookupType('TaskExit').decode(bytes).toJSON();
  }

  #method(name: string): MethodDefinition<object, object> {
    const method = this.#methods.get(name);
    if (!method) throw new Error(`no .proto file defines the method ${name}`);
    return method;
  }
}
