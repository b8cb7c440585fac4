import type { ServerResponse } from 'node:http';

const CHUNK_BYTES = 256 * 1024;
/** A client that takes no bytes for this long is dropped. */
const STALL_MS = 30_000;

/** Writes a long JSON answer in chunks, at the pace at which the client reads. */
export class BodyStream {
  readonly #response: ServerResponse;
  #pieces: Buffer[] = [];
  #bytes = 0;

  constructor(response: ServerResponse) {
    this.#response = response;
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
    const chunk = Buffer.concat(this.#pieces, this.#bytes);
    this.#pieces = [];
    this.#bytes = 0;
    return chunk;
  }

  /** Resolves when the client can take more, or has gone. */
  async flush(): Promise<void> {
    const response = this.#response;
    const wasFull = this.isFull;
    const chunk = this.take();
    if (this.isClosed) return;
    if (!response.headersSent) response.writeHead(200, { 'Content-Type': 'application/json' }).flushHeaders();
    if (chunk.length > 0 && !response.write(chunk)) await drained(response);
    // A fast reader must not keep other requests from the event loop.
    if (wasFull) await new Promise(setImmediate);
  }
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      response.destroy();
      done();
    }, STALL_MS);
    const done = () => {
      clearTimeout(timer);
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
}
