// The one client that drives both systems: JSON over HTTPS, with every answer checked.
import { createSecureContext } from 'node:tls';
import { loadKubeconfig } from '@coracle/client';
import { Pool } from 'undici';
import { readLines } from '../packages/client/src/http/lines.ts';

export const connections = 64;
const patienceMs = 600_000;

export interface RawRequest {
  method: string;
  path: string;
  /** An object is sent as JSON. */
  body?: string | Buffer | object;
  /** Both `content-type` and `accept` are JSON unless given here. */
  headers?: Record<string, string>;
}

export function encoded({ body, ...request }: RawRequest): RawRequest & { body?: Buffer } {
  if (body === undefined) return request;
  if (Buffer.isBuffer(body)) return { ...request, body };
  return { ...request, body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)) };
}

export class Driver {
  readonly #pool: Pool;
  readonly #watches: Pool;
  readonly #headers: Record<string, string>;

  private constructor(pool: Pool, watches: Pool, headers: Record<string, string>) {
    this.#pool = pool;
    this.#watches = watches;
    this.#headers = headers;
  }

  /** With `bearer`, it acts as that token's user and not as the kubeconfig's. */
  static async connect(kubeconfig: string, bearer?: string): Promise<Driver> {
    const connection = await loadKubeconfig({ kubeconfig });
    const [{ ca }, [server = '']] = [connection, connection.servers];
    const { cert, key } = bearer ? {} : connection;
    const token = bearer ?? (await connection.token?.());
    const headers = { accept: 'application/json', 'content-type': 'application/json', 'user-agent': 'bench' };
    const options = {
      connect: { secureContext: createSecureContext({ ca, cert, key }), timeout: patienceMs },
      keepAliveTimeout: patienceMs,
    };
    const pool = new Pool(server, { ...options, connections });
    return new Driver(pool, new Pool(server, options), {
      ...headers,
      ...(token && { authorization: `Bearer ${token}` }),
    });
  }

  async send<T>(method: string, path: string, expected: number, object?: object): Promise<T> {
    const { statusCode, body } = await this.#pool.request({
      method,
      path,
      headers: this.#headers,
      body: object && JSON.stringify(object),
    });
    if (statusCode !== expected) throw new Error(`${method} ${path} answered ${statusCode}: ${await body.text()}`);
    return (await body.json()) as T;
  }

  /** Leaves it to the caller to check the answer. */
  async sendRaw(request: RawRequest): Promise<{ status: number; text: string }> {
    const headers = { ...this.#headers, ...request.headers };
    const { statusCode, body } = await this.#pool.request({ ...encoded(request), headers });
    return { status: statusCode, text: await body.text() };
  }

  get<T>(path: string): Promise<T> {
    return this.send('GET', path, 200);
  }

  create<T>(path: string, object: object): Promise<T> {
    return this.send('POST', path, 201, object);
  }

  /** Resolves once the watch is open. Its `done` resolves when `isLast` says so of an event, all of which come after now. */
  watch<T>(path: string, isLast: (object: T, type: string) => boolean): Promise<{ done: Promise<void> }> {
    return this.#watch(path, async (body) => {
      let last: string | undefined;
      for await (const lines of readLines(body))
        for (last of lines) {
          const { type, object } = parseEvent(last);
          if (isLast(object, type)) return true;
        }
      return last;
    });
  }

  /** Like `watch`, but it only counts the lines, so that the client's parsing does not hide the server's speed. */
  countEvents(path: string, count: number): Promise<{ done: Promise<void> }> {
    let seen = 0;
    return this.#watch(path, async (body) => {
      let tail: Buffer[] = [];
      for await (const chunk of body) {
        for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) seen++;
        if (seen >= count) return true;
        tail = [...tail.slice(-7), chunk];
      }
      return Buffer.concat(tail).toString().split('\n').at(-2);
    });
  }

  /** `read` gives true once it has had enough, and otherwise the last line before the server ended the watch. */
  async #watch(
    path: string,
    read: (body: AsyncIterable<Buffer>) => Promise<true | string | undefined>,
  ): Promise<{ done: Promise<void> }> {
    const query = `${path}${path.includes('?') ? '&' : '?'}`;
    const { metadata } = await this.get<{ metadata: { resourceVersion: string } }>(`${query}limit=1`);
    const signal = AbortSignal.timeout(patienceMs);
    let version = metadata.resourceVersion;
    const open = async () => {
      const request = {
        method: 'GET',
        path: `${query}watch=true&resourceVersion=${version}`,
        headers: this.#headers,
        signal,
      };
      const { statusCode, body } = await this.#watches.request(request);
      if (statusCode !== 200) throw new Error(`a watch of ${path} answered ${statusCode}: ${await body.text()}`);
      return body;
    };
    async function follow(body: AsyncIterable<Buffer>): Promise<void> {
      const last = await read(body);
      if (last === true) return;
      // A server may end a watch that lags, and expects its client to resume.
      if (last) version = parseEvent(last).object.metadata.resourceVersion;
      return follow(await open());
    }
    return { done: follow(await open()) };
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.destroy(), this.#watches.destroy()]);
  }
}

function parseEvent(line: string) {
  const event = JSON.parse(line);
  if (event.type === 'ERROR') throw new Error(`a watch failed: ${event.object.message}`);
  return event;
}

/** Calls `work` for 0 to `count` - 1, `width` at a time. */
export async function inParallel(
  count: number,
  work: (index: number) => Promise<unknown>,
  width = connections,
): Promise<void> {
  let next = 0;
  const lane = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}
