import type { IncomingMessage, ServerResponse } from 'node:http';
import { expired } from '@coracle/api';

/** One of the operator's watches, whose events can be kept from it. */
export class Watch {
  readonly resource: string;
  /** While this is set, events pile up until `release` or `expire`. */
  isHolding = false;

  readonly #response: ServerResponse;
  #held: string[] = [];
  #hasServerEnded = false;

  constructor(resource: string, response: ServerResponse) {
    this.resource = resource;
    this.#response = response;
  }

  get isOpen(): boolean {
    return !this.#response.writableEnded && !this.#response.destroyed;
  }

  get heldEvents(): number {
    return this.#held.filter(isEvent).length;
  }

  /** Passes on the server's lines. `onEvent` is called for each change, whether it is held or not. */
  follow(source: IncomingMessage, onEvent: () => void): void {
    let unfinished = '';
    source.setEncoding('utf8').on('data', (chunk: string) => {
      const lines = (unfinished + chunk).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) this.#held.push(line);
      if (!this.isHolding || this.heldEvents === 0) this.release();
      if (lines.some(isEvent)) onEvent();
    });
    source.once('close', () => {
      this.#hasServerEnded = true;
      if (this.#held.length === 0) this.release();
    });
  }

  release(): void {
    const lines = this.#held.splice(0);
    if (this.isOpen && lines.length > 0) this.#response.write(`${lines.join('\n')}\n`);
    if (this.#hasServerEnded) this.#response.end();
  }

  /** Ends it as a server does that has forgotten the events since the client's version. The client must list again. */
  expire(): void {
    this.#held = [JSON.stringify({ type: 'ERROR', object: expired('too old resource version').status })];
    this.#hasServerEnded = true;
    this.release();
  }
}

const isEvent = (line: string) => /^\{"type":"(ADDED|MODIFIED|DELETED)"/.test(line);
