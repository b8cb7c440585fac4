// Makes HTTP/2 requests look like HTTP/1.1 ones, where Node.js's compatibility layer stops short of that.
import type { IncomingMessage, ServerResponse } from 'node:http';
import {
  constants,
  createServer,
  Http2ServerRequest,
  Http2ServerResponse,
  type Http2Session,
  type ServerHttp2Stream,
} from 'node:http2';
import type { TLSSocket } from 'node:tls';

const MAX_STREAMS = 1000;
/**
 * In megabytes, and out of reach. Node.js goes on counting what a cancelled answer left unsent, so any real limit would
 * in the end make a long-lived connection refuse everything. The number of streams bounds what a connection holds.
 */
const MAX_CONNECTION_MEMORY = 2 ** 31;
/** As over HTTP/1.1. An impersonated user has a header for each group. */
const MAX_HEADERS = 2000;
/** Node.js ends the whole connection over one header that is longer. Told of the limit, a client fails that request alone. */
const MAX_HEADER_BYTES = 64 * 1024;
/** A paused upload holds this much, as it does over HTTP/1.1. */
const STREAM_WINDOW_BYTES = 64 * 1024;
const CONNECTION_WINDOW_BYTES = 4 * 2 ** 20;
const REQUEST_TIMEOUT_MS = 60_000;
const SWEEP_MS = 20_000;
const MAX_IDLE_SWEEPS = 6;
const MAX_SILENT_SWEEPS = 3;

interface Connection {
  readonly socket: TLSSocket;
  streams: number;
  idleSweeps: number;
  /** Since a ping that is still unanswered. */
  silentSweeps: number;
}

class Request extends Http2ServerRequest {
  get headersDistinct(): Record<string, string[]> {
    const headers: Record<string, string[]> = Object.create(null);
    for (let at = 0; at < this.rawHeaders.length; at += 2) {
      const [name = '', value = ''] = this.rawHeaders.slice(at, at + 2);
      headers[name] = [...(headers[name] ?? []), value];
    }
    return headers;
  }
}

class Response extends Http2ServerResponse<Request> {
  override destroyed = false;

  constructor(stream: ServerHttp2Stream) {
    super(stream);
    // A stream that the client has reset would wait for good to send what it still holds.
    stream.on('aborted', () => process.nextTick(() => this.destroy()));
    stream.prependListener('close', () => {
      this.destroyed = true;
    });
  }

  /** Without an error code, the client would take what it has got for the whole answer. */
  override destroy(): this {
    this.destroyed = true;
    this.stream.destroy(new Error('the answer was given up'));
    return this;
  }
}

export class Http2Front {
  readonly #connections = new Map<Http2Session, Connection>();
  #isDraining = false;
  readonly #server = createServer({
    Http2ServerRequest: Request,
    Http2ServerResponse: Response,
    maxHeaderListPairs: MAX_HEADERS,
    maxSessionMemory: MAX_CONNECTION_MEMORY,
    settings: {
      maxConcurrentStreams: MAX_STREAMS,
      initialWindowSize: STREAM_WINDOW_BYTES,
      maxHeaderListSize: MAX_HEADER_BYTES,
    },
  });

  constructor(onRequest: (incoming: IncomingMessage, response: ServerResponse, socket: TLSSocket) => void) {
    this.#server.on('request', (request, response) => {
      const { stream } = request;
      const { session } = stream;
      const connection = session && this.#connections.get(session);
      // A reset while Node.js is still reading the request can corrupt its heap (nodejs/node#64113), so it waits a turn.
      if (!connection || this.#isDraining)
        return void setImmediate(() => stream.close(constants.NGHTTP2_REFUSED_STREAM));
      // A relay goes by these headers. With neither, the far end would read a GET's body as another request.
      if (!stream.endAfterHeaders && !request.headers['content-length'])
        request.headers['transfer-encoding'] = 'chunked';
      connection.streams++;
      connection.idleSweeps = 0;
      const giveUp = () => stream.state.remoteClose || stream.close(constants.NGHTTP2_CANCEL);
      const deadline = stream.endAfterHeaders ? undefined : setTimeout(giveUp, REQUEST_TIMEOUT_MS);
      stream.on('close', () => {
        if (--connection.streams === 0 && this.#isDraining) session.close();
        clearTimeout(deadline);
        // Until this is called, the response to a HEAD does not tell that it has closed.
        if (request.method === 'HEAD') response.end();
      });
      // They differ still in that the socket is shared, so nothing may write to it, and a cut body has an `end`.
      onRequest(request as unknown as IncomingMessage, response as unknown as ServerResponse, connection.socket);
    });
    setInterval(() => this.#sweep(), SWEEP_MS).unref();
  }

  serve(socket: TLSSocket): void {
    this.#server.once('session', (session) => {
      this.#connections.set(session, { socket, streams: 0, idleSweeps: 0, silentSweeps: 0 });
      session.once('close', () => this.#connections.delete(session)).setLocalWindowSize(CONNECTION_WINDOW_BYTES);
    });
    this.#server.emit('connection', socket);
  }

  /** Refuses new requests. The goodbye waits for those under way, since undici drops them when it hears one. */
  drain(): void {
    this.#isDraining = true;
    for (const [session, { streams }] of this.#connections) if (streams === 0) session.close();
  }

  disconnect(): void {
    for (const { socket } of this.#connections.values()) socket.destroy();
  }

  /** After a fault in the protocol, Node.js leaves a connection open and silent. A ping finds those too. */
  #sweep(): void {
    for (const [session, connection] of this.#connections) {
      if (connection.streams === 0) connection.idleSweeps++;
      if (connection.silentSweeps >= MAX_SILENT_SWEEPS) connection.socket.destroy();
      else if (connection.idleSweeps > MAX_IDLE_SWEEPS) session.destroy();
      else if (connection.silentSweeps++ === 0 && !session.destroyed) {
        session.ping((error) => {
          if (!error) connection.silentSweeps = 0;
        });
      }
    }
  }
}
