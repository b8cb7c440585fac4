// One request and its answer, over either protocol.
import { Readable } from 'node:stream';
import { type Dispatcher, errors } from 'undici';
import { onAbort } from '../waiting.ts';
import { asUtf8, type HttpRequest, type HttpResponse } from './messages.ts';

/** Even a stream's headers come at once. */
const MAX_WAIT_FOR_HEADERS_MS = 70_000;

export class SilenceError extends Error {
  readonly code = 'ETIMEDOUT';
}

/** `isShared` says that the dispatcher is one HTTP/2 connection. */
export function exchange(dispatcher: Dispatcher, request: HttpRequest, isShared: boolean): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const { method, path, headers, signal } = request;
    signal?.throwIfAborted();
    const options = {
      method,
      path,
      headers,
      body: bodyOf(request, isShared),
      // undici's own timers mistake a busy process, or a reader that pauses, for a silent server.
      headersTimeout: 0,
      bodyTimeout: 0,
      // It lets only such requests share a connection, as it may repeat them on the next. A shared one has no next.
      idempotent: isShared,
    };
    dispatcher.dispatch(options, new Receiver(request, isShared, { resolve, reject }));
  });
}

/** Over HTTP/2, undici 7 sends the body of a DELETE only in a form whose length it does not know. */
function bodyOf({ method, body }: HttpRequest, isShared: boolean): Dispatcher.DispatchOptions['body'] {
  // Its types leave out the iterables that its documentation lists.
  return body && isShared && method === 'DELETE' ? ([Buffer.from(body)] as never) : body;
}

interface Caller {
  resolve(response: HttpResponse): void;
  reject(error: Error): void;
}

type Controller = Dispatcher.DispatchController;

class Receiver implements Dispatcher.DispatchHandler {
  readonly #request: HttpRequest;
  readonly #isShared: boolean;
  readonly #caller: Caller;
  readonly #ignoreAbort: () => void;
  readonly #chunks: Buffer[] = [];
  #controller: Controller | undefined;
  #response: HttpResponse | undefined;
  #timer: NodeJS.Timeout | undefined;
  #bytes = 0;
  #hasHeard = false;
  #isOver = false;
  #failure: Error | undefined;

  constructor(request: HttpRequest, isShared: boolean, caller: Caller) {
    this.#request = request;
    this.#isShared = isShared;
    this.#caller = caller;
    this.#ignoreAbort = onAbort(request.signal, () => this.#fail(request.signal?.reason));
  }

  onRequestStart(controller: Controller): void {
    this.#controller = controller;
    if (this.#failure) controller.abort(this.#failure);
    else this.#allowSilence(Math.min(this.#request.timeoutMs, MAX_WAIT_FOR_HEADERS_MS));
  }

  onResponseStart(controller: Controller, statusCode: number, headers: HttpResponse['headers']): void {
    if (this.#isOver || statusCode < 200) return;
    const { timeoutMs, streaming } = this.#request;
    this.#hasHeard = true;
    // Over HTTP/2, undici 7 encodes a header's bytes as UTF-8 a second time. Only a warning holds more than ASCII.
    if (this.#isShared && headers.warning) headers.warning = asUtf8(String(headers.warning));
    this.#response = { statusCode, headers, text: '' };
    if (timeoutMs > MAX_WAIT_FOR_HEADERS_MS) this.#allowSilence(timeoutMs);
    if (!streaming || statusCode >= 300) return;
    // Its reader may not be listening yet, and will then find the error on the stream.
    this.#response.stream = new Readable({ read: () => controller.resume() })
      .on('error', () => {})
      .once('close', () => this.#isOver || this.#fail(new errors.RequestAbortedError()));
    this.#caller.resolve(this.#response);
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    if (this.#isOver) return;
    this.#hasHeard = true;
    this.#timer?.refresh();
    this.#bytes += chunk.length;
    if (!this.#response?.stream) this.#chunks.push(chunk);
    else if (!this.#response.stream.push(chunk)) controller.pause();
  }

  onResponseEnd(): void {
    const response = this.#response;
    if (this.#isOver || !response) return;
    // undici also ends an answer that the server has cancelled.
    const isCutShort = this.#request.method !== 'HEAD' && this.#bytes < Number(response.headers['content-length']);
    if (isCutShort) {
      this.onResponseError(undefined, new errors.SocketError('it hung up'));
      return;
    }
    this.#end();
    response.stream?.push(null);
    response.text = Buffer.concat(this.#chunks).toString();
    this.#caller.resolve(response);
  }

  onResponseError(_: unknown, error: Error): void {
    if (this.#isOver) return;
    this.#failure = error;
    this.#end();
    this.#response?.stream?.destroy(error);
    this.#caller.reject(error);
  }

  #fail(error: Error): void {
    if (this.#isOver) return;
    this.onResponseError(undefined, error);
    // A stream that stayed paused would keep what it has buffered for as long as the connection lasts.
    if (this.#isShared) this.#controller?.resume();
    this.#controller?.abort(error);
  }

  #end(): void {
    this.#isOver = true;
    clearTimeout(this.#timer);
    this.#ignoreAbort();
  }

  #allowSilence(milliseconds: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#hasHeard = false;
      // In a busy process a timer fires before the answer that it waits for is read from the socket.
      setImmediate(() => this.#giveUpIfSilent());
    }, milliseconds);
  }

  #giveUpIfSilent(): void {
    if (this.#isOver) return;
    if (this.#hasHeard || this.#controller?.paused) this.#timer?.refresh();
    else this.#fail(new SilenceError('it was silent for too long'));
  }
}
