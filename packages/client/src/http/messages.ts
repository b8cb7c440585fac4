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

export const isOfLease = ({ path }: HttpRequest) => path.startsWith('/apis/coordination.k8s.io/');

export interface HttpResponse {
  statusCode: number;
  headers: Record<string, string | string[] | undefined>;
  /** The whole body, unless it is a stream. */
  text: string;
  /**
   * The body of a streaming request that succeeded. It fails if it is cut short. The exception is an answer of no
   * stated length that an HTTP/2 server resets with CANCEL, which undici takes for its end. API servers use another code.
   */
  stream?: Readable;
}

/** A header is read one byte a character, and servers write it as UTF-8. */
export const asUtf8 = (header: string) => Buffer.from(header, 'latin1').toString();

export interface ConnectOptions {
  secureContext: SecureContext;
  servername: string | undefined;
  rejectUnauthorized: boolean;
  timeout: number;
  proxy: string | undefined;
}

/** The code of an error that says: the server certainly did not act on the request. */
export const NOT_TAKEN = 'ERR_HTTP2_NOT_TAKEN';
/** The code of an error of a proxy, before anything was sent to the server. */
export const NO_TUNNEL = 'ERR_NO_TUNNEL';
