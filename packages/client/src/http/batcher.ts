// Sends the writes of one turn of the event loop as one request. No write waits for a later turn, and each gets its
// own answer as soon as that is ready, so the caller cannot tell. The format is in reports/batch.ts of @coracle/api.
import {
  BATCH_MEDIA_TYPE,
  BATCH_PATH,
  type BatchedResultHead,
  type BatchedWriteHead,
  MAX_BATCH_BYTES,
  MAX_BATCH_WRITES,
  SEND_ALONE,
} from '@coracle/api';
import { onAbort } from '../waiting.ts';
import { readLines } from './lines.ts';
import { type HttpRequest, type HttpResponse, isOfLease } from './messages.ts';

/** With a larger write, HTTP is too small a part of the cost to be worth saving. */
const MAX_LINE_BYTES = MAX_BATCH_BYTES / 4;
/** How another Kubernetes, or a proxy in front of ours, refuses a batch without having acted on it. */
const NO_BATCHES = [400, 403, 404, 405, 413, 415];
const REST_AFTER_REFUSAL_MS = 10 * 60_000;

interface Write {
  readonly request: HttpRequest;
  readonly line: string;
  resolve(response: HttpResponse | Promise<HttpResponse>): void;
  reject(error: unknown): void;
}

interface Batch {
  readonly writes: Write[];
  bytes: number;
}

export class Batcher {
  readonly #send: (request: HttpRequest) => Promise<HttpResponse>;
  /** The batches of this turn, by what their writes must have in common. */
  readonly #gathering = new Map<string, Batch>();
  #restUntil = 0;

  constructor(send: (request: HttpRequest) => Promise<HttpResponse>) {
    this.#send = send;
  }

  request(request: HttpRequest): Promise<HttpResponse> {
    const line = performance.now() >= this.#restUntil ? lineOf(request) : undefined;
    const bytes = line ? Buffer.byteLength(line) : 0;
    if (!line || bytes > MAX_LINE_BYTES) return this.#send(request);
    const batch = this.#batchWithRoom(request, bytes);
    batch.bytes += bytes;
    return new Promise((resolve, reject) => batch.writes.push({ request, line, resolve, reject }));
  }

  #batchWithRoom({ headers, timeoutMs }: HttpRequest, bytes: number): Batch {
    const key = `${timeoutMs}\n${headers['user-agent']}\n${headers.authorization}`;
    const open = this.#gathering.get(key);
    if (open && open.writes.length < MAX_BATCH_WRITES && open.bytes + bytes <= MAX_BATCH_BYTES) return open;
    const batch: Batch = { writes: [], bytes: 0 };
    this.#gathering.set(key, batch);
    setImmediate(() => {
      if (this.#gathering.get(key) === batch) this.#gathering.delete(key);
      this.#dispatch(batch.writes);
    });
    return batch;
  }

  /** A write that was called off meanwhile, as when its controller has lost the lead, is never sent. */
  #dispatch(gathered: Write[]): void {
    const isWanted = ({ request }: Write) => !request.signal?.aborted;
    for (const write of gathered) if (!isWanted(write)) write.reject(write.request.signal?.reason);
    const writes = gathered.filter(isWanted);
    const [first] = writes;
    if (first && writes.length > 1) void this.#sendTogether(writes, first.request);
    else first?.resolve(this.#send(first.request));
  }

  async #sendTogether(writes: Write[], { headers, timeoutMs }: HttpRequest): Promise<void> {
    const unanswered = new Map(writes.entries());
    const abandoned = new AbortController();
    const unhook = writes.map(({ request: { signal }, reject }, index) =>
      onAbort(signal, () => {
        reject(signal?.reason);
        if (unanswered.delete(index) && unanswered.size === 0) abandoned.abort(signal?.reason);
      }),
    );
    try {
      const response = await this.#send({
        method: 'POST',
        path: BATCH_PATH,
        headers: { ...senderIn(headers), 'content-type': BATCH_MEDIA_TYPE },
        body: writes.map(({ line }) => line).join(''),
        signal: abandoned.signal,
        timeoutMs,
        streaming: true,
      });
      if (response.stream) await this.#handOutResults(response.stream, unanswered);
      else this.#handOutRefusal(response, unanswered.values());
    } catch (error) {
      for (const write of unanswered.values()) write.reject(error);
    } finally {
      for (const each of unhook) each();
    }
  }

  async #handOutResults(stream: AsyncIterable<Buffer>, unanswered: Map<number, Write>): Promise<void> {
    for await (const lines of readLines(stream))
      for (const line of lines) {
        const tab = line.indexOf('\t');
        const { index, status, warning, retryAfter }: BatchedResultHead = JSON.parse(line.slice(0, tab));
        const write = unanswered.get(index);
        unanswered.delete(index);
        const headers = { warning, 'retry-after': retryAfter };
        if (status === SEND_ALONE) write?.resolve(this.#send(write.request));
        else write?.resolve({ statusCode: status, headers, text: line.slice(tab + 1) });
      }
    if (unanswered.size > 0) throw new Error('it hung up');
  }

  #handOutRefusal(response: HttpResponse, writes: Iterable<Write>): void {
    const takesNoBatches = NO_BATCHES.includes(response.statusCode);
    if (takesNoBatches) this.#restUntil = performance.now() + REST_AFTER_REFUSAL_MS;
    for (const write of writes) write.resolve(takesNoBatches ? this.#send(write.request) : response);
  }
}

/** Nothing for a request that must go alone. A Lease has a priority level of its own, which a batch would not get. */
function lineOf(request: HttpRequest): string | undefined {
  const { method, path, headers, body = '', streaming } = request;
  if (method === 'GET' || streaming || isOfLease(request) || body.includes('\n')) return undefined;
  const head: BatchedWriteHead = {
    method,
    path,
    accept: headers.accept?.toString(),
    contentType: headers['content-type']?.toString(),
    cause: headers['coracle-cause']?.toString(),
  };
  return `${JSON.stringify(head)}\t${body}\n`;
}

function senderIn({ authorization, 'user-agent': userAgent }: HttpRequest['headers']): HttpRequest['headers'] {
  return { ...(authorization && { authorization }), ...(userAgent && { 'user-agent': userAgent }) };
}
