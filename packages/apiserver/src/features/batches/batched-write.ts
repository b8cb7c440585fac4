import { IncomingMessage, ServerResponse } from 'node:http';
import { tooLarge } from '@coracle/api';
import { bytesOf, Exchange } from '../../core/http/exchange.ts';
import { maxBodyBytes } from '../../core/http/upload.ts';
import type { ApiRequest, Reply } from '../../core/request/request.ts';
import type { Line } from './parse.ts';
import type { Results } from './results.ts';

/** One write of a batch, as the pipeline sees it. Its `incoming` and `response` only hold headers, and carry no bytes. */
export class BatchedWrite extends Exchange {
  readonly #batch: ApiRequest;
  readonly #body: Buffer;
  readonly #index: number;
  readonly #results: Results;

  constructor(batch: ApiRequest, line: Line, index: number, results: Results) {
    const incoming = incomingOf(batch, line);
    super(incoming, new ServerResponse(incoming), batch.socket);
    this.#batch = batch;
    this.#body = line.body;
    this.#index = index;
    this.#results = results;
  }

  override get signal(): AbortSignal {
    return this.#batch.signal;
  }

  override async readBody(): Promise<Buffer> {
    const limit = maxBodyBytes(this.attributes);
    if (this.#body.length > limit) throw tooLarge(`limit is ${limit}`);
    this.expectLongWork(this.#body.length);
    return this.#body;
  }

  override send(reply: Reply): void {
    const { status = 200, headers } = reply;
    this.reply = reply;
    this.response.statusCode = status;
    const warning = this.response.getHeader('Warning')?.toString();
    this.#results.add({ index: this.#index, status, warning, retryAfter: headers?.['Retry-After'] }, bytesOf(reply));
  }
}

function incomingOf({ incoming: { headers }, socket }: ApiRequest, { head, body }: Line): IncomingMessage {
  const incoming = new IncomingMessage(socket);
  incoming.method = head.method;
  incoming.url = head.path;
  incoming.headers = {
    authorization: headers.authorization,
    'user-agent': headers['user-agent'],
    accept: head.accept,
    'content-type': head.contentType,
    'content-length': String(body.length),
    'coracle-cause': head.cause,
  };
  return incoming;
}
