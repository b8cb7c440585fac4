import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { type ApiError, BATCH_PATH, stringifyJson } from '@coracle/api';
import type { Attributes, User } from '@coracle/api/access';
import { ANONYMOUS } from '@coracle/api/access';
import { boundHeapGrowth } from '@coracle/component';
import { sendWhole } from '../read/encoding.ts';
import { preferredFormat } from '../request/accept.ts';
import type { ApiRequest, Format, Reply, Stage, Target } from '../request/request.ts';
import { Pacer } from './pacer.ts';
import { isLongRunning, parseTarget } from './target.ts';
import { hasBody, maxBodyBytes, type Reservation, readUpload, UploadRooms } from './upload.ts';

/** No step takes more than a few milliseconds over less. */
const LONG_WORK_BYTES = 16 * 1024;
/** Clients refuse an answer whose headers are too large, so later warnings are dropped. */
const MAX_WARNING_BYTES = 4096;
const LONGEST_WARNING = 1024;
const CLIENT_GONE = new DOMException('the client has gone', 'AbortError');
const NAMES_OTHER_FORMAT = /yaml|protobuf/;
const CAUSE = /^[\w-]{1,64}@\d{1,20}$/;

/** Like the event loop and the memory that they share out, there is one of each in a process. */
const pacer = new Pacer();
const rooms = new UploadRooms();

/** An HTTP request and its response, as the pipeline sees them. */
export class Exchange implements ApiRequest {
  readonly id = randomUUID();
  readonly receivedAt = Date.now();
  readonly incoming: IncomingMessage;
  readonly response: ServerResponse;
  readonly socket: Socket;
  readonly isUpgrade: boolean;
  readonly target: Target;
  readonly query: URLSearchParams;
  readonly attributes: Attributes;
  readonly isLongRunning: boolean;
  readonly isUploading: boolean;
  readonly cause: string | undefined;
  readonly timings: ApiRequest['timings'] = {};
  readonly annotations: ApiRequest['annotations'] = {};
  readonly mutations: ApiRequest['mutations'] = [];
  answerFormat: Format;
  user: User = ANONYMOUS;
  stage: Stage = 'authentication';
  reply: Reply | undefined;
  error: ApiError | undefined;
  #enteredAt = performance.now();
  #warnings: string[] | undefined;
  #body: Promise<Buffer> | undefined;
  #isLong = false;
  #room: Reservation | undefined;
  #freeSeat: (() => void) | undefined;
  #gone: AbortController | undefined;

  constructor(incoming: IncomingMessage, response: ServerResponse, socket = incoming.socket, isUpgrade = false) {
    const { url = '/', method = 'GET', headers } = incoming;
    const cause = headers['coracle-cause'];
    this.incoming = incoming;
    this.response = response;
    this.socket = socket;
    this.isUpgrade = isUpgrade;
    this.answerFormat = (NAMES_OTHER_FORMAT.test(headers.accept ?? '') && preferredFormat(headers.accept)) || 'json';
    this.target = parseTarget(method, url);
    this.query = this.target.query;
    this.attributes = this.target.attributes;
    this.isLongRunning = isLongRunning(this.attributes);
    this.isUploading = !this.isLongRunning && !isUpgrade && hasBody(incoming);
    if (!this.isLongRunning) pacer.shortRequests.add(this);
    this.expectLongWork(url.length);
    this.cause = typeof cause === 'string' && CAUSE.test(cause) ? cause : undefined;
    response.setHeader('Audit-Id', this.id);
    response.setHeader('Cache-Control', 'no-cache, private');
  }

  get isWebSocket(): boolean {
    return this.isUpgrade && this.incoming.headers.upgrade?.toLowerCase() === 'websocket';
  }

  get signal(): AbortSignal {
    if (this.#gone) return this.#gone.signal;
    const gone = new AbortController();
    this.#gone = gone;
    if (this.response.destroyed || this.socket.destroyed) gone.abort(CLIENT_GONE);
    else (this.isUpgrade ? this.socket : this.response).once('close', () => gone.abort(CLIENT_GONE));
    return gone.signal;
  }

  enter(stage: Stage): void {
    const now = performance.now();
    this.timings[this.stage] = (this.timings[this.stage] ?? 0) + now - this.#enteredAt;
    this.#enteredAt = now;
    this.stage = stage;
  }

  warn(text: string): void {
    const quoted = text
      .slice(0, LONGEST_WARNING)
      .replace(/\p{Cc}/gu, ' ')
      .replace(/["\\]/g, '\\$&');
    // Node writes a header one byte a character, and clients read it as UTF-8.
    const header = Buffer.from(`299 - "${quoted}"`).toString('latin1');
    this.#warnings ??= [];
    const isTooMuch = this.#warnings.join('').length + header.length > MAX_WARNING_BYTES;
    if (isTooMuch || this.#warnings.includes(header) || this.response.headersSent) return;
    this.#warnings.push(header);
    this.response.setHeader('Warning', this.#warnings);
  }

  readBody(): Promise<Buffer> {
    this.#body ??= readUpload(this.incoming, maxBodyBytes(this.attributes), (bytes) => {
      this.expectLongWork();
      this.#room = rooms.reserve(this.user.username, bytes);
      return this.#room.granted;
    }).then((body) => {
      // Each write of a batch is weighed by itself.
      if (this.attributes.path !== BATCH_PATH) this.expectLongWork(body.length);
      return body;
    });
    return this.#body;
  }

  expectLongWork(bytes = Number.POSITIVE_INFINITY): void {
    if (bytes <= LONG_WORK_BYTES) return;
    this.#isLong = true;
    boundHeapGrowth();
    pacer.shortRequests.delete(this);
  }

  giveWay(): Promise<void> | undefined {
    return this.#isLong ? pacer.turn(this.user.username, this.receivedAt) : undefined;
  }

  get isSeated(): boolean {
    return this.#freeSeat !== undefined;
  }

  takeSeat(free: () => void): void {
    this.#freeSeat = free;
  }

  freeSeat(): void {
    this.#freeSeat?.();
    this.#freeSeat = undefined;
  }

  /** Gives back all that it holds. */
  finish(): void {
    this.freeSeat();
    this.#room?.release();
    pacer.shortRequests.delete(this);
  }

  send(reply: Reply): void {
    const { status = 200, contentType = 'application/json', headers } = reply;
    const bytes = bytesOf(reply);
    this.reply = reply;
    // Over HTTP/2, `writeHead` does nothing once the client has gone, and the metrics read this.
    this.response.statusCode = status;
    sendWhole(this, { status, contentType, headers }, bytes);
  }

  refuse(error: ApiError): void {
    this.error = error;
    this.finish();
    // Once an answer has begun, only a broken connection can tell the client that it is not whole.
    if (this.response.headersSent) this.response.destroy();
    else this.send({ status: error.code, body: error.status, headers: retryHeader(error) });
  }
}

export function bytesOf({ body }: Reply): Buffer {
  return Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : stringifyJson(body));
}

function retryHeader({ details }: ApiError): Reply['headers'] {
  return details?.retryAfterSeconds ? { 'Retry-After': String(details.retryAfterSeconds) } : undefined;
}
