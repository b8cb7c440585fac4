import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { stringifyJson } from '@coracle/api';
import type { Events } from '../protocol.ts';

/** Gives a copy in which the suggested commands name the cluster. */
export type Aim = <T>(found: T) => T;

/** The server-sent events of one tab. */
export class EventStream {
  /** Aborts when the tab goes. */
  readonly signal: AbortSignal;
  readonly #response: ServerResponse;
  readonly #aim: Aim;
  readonly #last = new Map<string, string>();

  constructor(response: ServerResponse, aim: Aim) {
    this.#aim = aim;
    const closed = new AbortController();
    this.signal = closed.signal;
    this.#response = response.once('close', () => closed.abort());
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' }).flushHeaders();
  }

  /** Resolves once the tab has room for more, so that little piles up for one that does not read. */
  send<Name extends keyof Events>(name: Name, value: Events[Name]): Promise<void> {
    return this.#write(name, this.#encode(name, value));
  }

  async sendIfChanged<Name extends keyof Events>(name: Name, value: Events[Name]): Promise<void> {
    const json = this.#encode(name, value);
    if (this.#last.get(name) === json) return;
    this.#last.set(name, json);
    await this.#write(name, json);
  }

  #encode(name: keyof Events, value: unknown): string {
    return stringifyJson(name === 'detail' ? this.#aim(value) : value);
  }

  async #write(name: string, json: string): Promise<void> {
    if (this.signal.aborted || this.#response.write(`event: ${name}\ndata: ${json}\n\n`)) return;
    // It fails only if the tab has gone, which `signal` tells everyone.
    await once(this.#response, 'drain', { signal: this.signal }).catch(() => {});
  }
}
