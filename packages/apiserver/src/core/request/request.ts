import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { ApiError } from '@coracle/api';
import type { Attributes, User } from '@coracle/api/access';
import type { Requester } from '@coracle/kinds';

/** A request's method and URL, parsed. */
export interface Target {
  readonly attributes: Attributes;
  /** Of the path, percent-decoded. A slash at the end adds none. */
  readonly segments: readonly string[];
  /** Whether `namespaces/NS/` comes before the resource. */
  readonly isInNamespace: boolean;
  /** Whether the path names one object. A field selector that does so does not count. */
  readonly isNamed: boolean;
  readonly query: URLSearchParams;
  /** The URL before its question mark, and from there on, as the client spelled them. */
  readonly rawPath: string;
  readonly search: string;
  /** Why nothing may be served at this URL, whoever asks. */
  readonly fault: ApiError | undefined;
}

export type Stage =
  | 'authentication'
  | 'fairness'
  | 'authorization'
  | 'decoding'
  | 'mutation'
  | 'validation'
  | 'admission'
  | 'storage'
  | 'response';

export type Format = 'json' | 'yaml' | 'protobuf';

/** One request on its way through the pipeline. */
export interface ApiRequest extends Requester {
  /** The `Audit-Id`. */
  readonly id: string;
  /** Milliseconds since the epoch. */
  readonly receivedAt: number;
  readonly incoming: IncomingMessage;
  readonly response: ServerResponse;
  /** The connection. Over HTTP/2 it is shared with other requests. */
  readonly socket: Socket;
  /** The client asks to switch protocols. Until the socket is spliced, `response` can still refuse. */
  readonly isUpgrade: boolean;
  /** The protocol that it asks for is WebSocket. */
  readonly isWebSocket: boolean;
  readonly target: Target;
  /** These two are the target's. */
  readonly query: URLSearchParams;
  readonly attributes: Attributes;
  /** A watch, or a subresource that streams. */
  readonly isLongRunning: boolean;
  /** It has a body that is not a stream. That is read whole before the request is served. */
  readonly isUploading: boolean;
  /** The client's `Coracle-Cause`, if well formed: `UID@RESOURCEVERSION`. */
  readonly cause: string | undefined;

  /** The answer is made as JSON all the same, and converted as it is sent. */
  answerFormat: Format;

  /** Who the request acts as. `system:anonymous` until it is authenticated. */
  user: User;
  /** Who sent it, if they impersonate `user`. */
  impersonator?: User;

  /** The stage that it is in, and so the one that refused it. */
  readonly stage: Stage;
  /** Milliseconds spent in each stage. */
  readonly timings: Partial<Record<Stage, number>>;
  /** For the audit log. */
  readonly annotations: Record<string, string>;
  /** What mutating admission changed, for `trace`. Paths only, since values may be secret. */
  readonly mutations: { readonly by: string; readonly paths: readonly string[] }[];
  /** The decoded body. Later stages change it in place. */
  body?: unknown;
  /** The name in the body of a create, or the one generated for it. */
  objectName?: string;
  /** The program that writes, as `managedFields` names it. */
  manager?: string;
  /** What was stored, if anything. */
  written?: { readonly uid: string; readonly resourceVersion: string };
  reply?: Reply;
  error?: ApiError;

  /** Starts the clock of another stage. */
  enter(stage: Stage): void;
  /** The body, at most 3 MiB. It is read once and kept. */
  readBody(): Promise<Buffer>;
  /** Gives its seats in the priority level back early, since all that is left is to wait for the client. */
  freeSeat(): void;
}

export interface Reply {
  /** Defaults to 200. */
  readonly status?: number;
  /** Bytes and text are sent as they are, anything else as JSON. */
  readonly body: Buffer | string | object;
  /** Defaults to `application/json`. */
  readonly contentType?: string;
  readonly headers?: Readonly<Record<string, string>>;
}
