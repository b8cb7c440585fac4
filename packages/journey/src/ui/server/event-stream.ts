import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { stringifyJson } from '@coracle/api';
import type { Events } from '../protocol.ts';

/** The server-sent events of one tab. */
export class EventStream {
  /** Aborts when the tab goes. */
  readonly signal: AbortSignal;
  readonly #response: ServerResponse;
  readonly #last = new Map<string, string>();

  constructor(response: ServerResponse) {
    const closed = new AbortController();
    this.signal = closed.signal;
    this.#response = response.once('close', () => closed.abort());
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' }).flushHeaders();
  }

  /** Resolves once the tab has room for more, so that little piles up for one that does not read. */
  send<Name extends keyof Events>(name: Name, value: Events[Name]): Promise<void> {
    return this.#write(name, stringifyJson(value));
  }

  async sendIfChanged<Name extends keyof Events>(name: Name, value: Events[Name]): Promise<void> {
    const json = stringifyJson(value);
    if (this.#last.get(name) === json) return;
    this.#last.set(name, json);
    await this.#write(name, json);
  }

  async #write(name: string, json: string): Promise<void> {
    if (this.signal.aborted || this.#response.write(`event: ${name}\ndata: ${json}\n\n`)) return;
    // It fails only if the tab has gone, which `signal` tells everyone.
    await once(this.#response, 'drain', { signal: this.signal }).catch(() => {});
  }
}
