import type { Readable } from 'node:stream';
import type { SecureContext } from 'node:tls';

export interface HttpRequest {
  method: string;
  path: string;
  headers: Record<string, string | string[]>;
  body?: string;
  signal?: AbortSignal;
  /** How long the server may stay silent. */
  timeoutMs: number;
  /** It may last for long, so it does not count toward the requests in flight, and its answer is not read whole. */
  streaming?: boolean;
}

export interface HttpResponse {
  statusCode: number;
  headers: Record<string, string | string[] | undefined>;
  /** The whole body, unless it is a stream. */
  text: string;
  /** The body of a streaming request that succeeded. It fails if it is cut short. */
  stream?: Readable;
}

/** The connections to one server. */
export interface Pool {
  request(request: HttpRequest): Promise<HttpResponse>;
  /** Fails every request that is under way. */
  destroy(reason?: Error): Promise<void>;
}

export interface ConnectOptions {
  secureContext: SecureContext;
  servername: string | undefined;
  rejectUnauthorized: boolean;
  timeout: number;
}

/** Even a stream's headers come at once. */
export const MAX_WAIT_FOR_HEADERS_MS = 70_000;
/** Shorter than a server keeps an idle connection, so that none is reused as it closes. */
export const MAX_IDLE_MS = 50_000;
