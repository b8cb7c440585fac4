import type { ServerResponse } from 'node:http';
import { BATCH_MEDIA_TYPE, type BatchedResultHead } from '@coracle/api';

const NEWLINE = Buffer.from('\n');

/** The answer to a batch. A result goes out in the turn in which it is ready, so a slow write holds up no other. */
export class Results {
  readonly #response: ServerResponse;
  #missing: number;
  #pieces: Buffer[] = [];

  constructor(response: ServerResponse, count: number) {
    this.#response = response;
    this.#missing = count;
  }

  add(head: BatchedResultHead, body?: Buffer): void {
    const isFirstOfTurn = this.#pieces.length === 0;
    this.#pieces.push(Buffer.from(`${JSON.stringify(head)}\t`), ...(body ? [body] : []), NEWLINE);
    if (--this.#missing === 0) this.#flush();
    else if (isFirstOfTurn) setImmediate(() => this.#flush());
  }

  #flush(): void {
    const response = this.#response;
    const pieces = this.#pieces.splice(0);
    if (pieces.length === 0 || response.destroyed) return;
    if (!response.headersSent) response.writeHead(200, { 'Content-Type': BATCH_MEDIA_TYPE });
    if (this.#missing === 0) response.end(Buffer.concat(pieces));
    else response.write(Buffer.concat(pieces));
  }
}
