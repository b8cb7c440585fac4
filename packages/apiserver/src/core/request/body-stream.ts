import type { ServerResponse } from 'node:http';
import type { Writable } from 'node:stream';
import { sharedChunk } from './shared-chunk.ts';

const CHUNK_BYTES = 256 * 1024;
/** A client that takes no bytes for this long is dropped. */
const STALL_MS = 30_000;

/** Writes a long answer in chunks, at the pace at which the client reads. */
export class BodyStream {
  readonly #response: ServerResponse;
  readonly #begin: () => Writable;
  #outlet: Writable | undefined;
  #pieces: Buffer[] = [];
  #bytes = 0;

  /** `begin` is called before the first chunk. It sends the headers, and gives the stream that takes the body. */
  constructor(response: ServerResponse, begin = () => beginStream(response, 'application/json')) {
    this.#response = response;
    this.#begin = begin;
  }

  get hasBegun(): boolean {
    return this.#outlet !== undefined;
  }

  /** Time to flush. */
  get isFull(): boolean {
    return this.#bytes >= CHUNK_BYTES;
  }

  get isClosed(): boolean {
    return this.#response.destroyed;
  }

  add(...pieces: Buffer[]): void {
    for (const piece of pieces) {
      this.#pieces.push(piece);
      this.#bytes += piece.length;
    }
  }

  /** What was added since the last call. */
  take(): Buffer {
    const chunk = sharedChunk(this.#pieces, this.#bytes);
    this.#pieces = [];
    this.#bytes = 0;
    return chunk;
  }

  /** Resolves when the client can take more, or has gone. */
  async flush(): Promise<void> {
    const wasFull = this.isFull;
    const chunk = this.take();
    if (this.isClosed) return;
    this.#outlet ??= this.#begin();
    if (chunk.length > 0 && !this.#outlet.write(chunk)) await drained(this.#outlet, this.#response);
    // A fast reader must not keep other requests from the event loop.
    if (wasFull) await new Promise(setImmediate);
  }

  /** Sends what was added, and then `last` as a chunk of its own. */
  end(last?: Buffer): void {
    if (this.isClosed) return;
    this.#outlet ??= this.#begin();
    if (this.#bytes > 0) this.#outlet.write(this.take());
    this.#outlet.end(last);
  }
}

export function beginStream(response: ServerResponse, contentType: string): Writable {
  response.writeHead(200, { 'Content-Type': contentType }).flushHeaders();
  return response;
}

function drained(outlet: Writable, response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      response.destroy();
      done();
    }, STALL_MS);
    const done = () => {
      clearTimeout(timer);
      outlet.off('drain', done);
      response.off('close', done);
      resolve();
    };
    outlet.on('drain', done);
    response.on('close', done);
  });
}
