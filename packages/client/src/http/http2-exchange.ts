// One request on an HTTP/2 connection.
import { type ClientHttp2Session, type ClientHttp2Stream, constants } from 'node:http2';
import { Readable } from 'node:stream';
import { onAbort } from '../waiting.ts';
import { type HttpRequest, type HttpResponse, MAX_WAIT_FOR_HEADERS_MS } from './pool.ts';

/** The server certainly did not act on the request. */
export const NOT_TAKEN = 'ERR_HTTP2_NOT_TAKEN';

export function failure(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** In a busy process a timer fires before the answer that it waits for is read from the socket. */
export const afterReading = (callback: () => unknown) => () => setImmediate(callback);

interface ExchangeHooks {
  /** Called once, however it ends. */
  onEnd(): void;
  onSilence(): void;
}

export function exchange(
  session: ClientHttp2Session,
  request: HttpRequest,
  hooks: ExchangeHooks,
): Promise<HttpResponse> {
  const { signal, timeoutMs, streaming } = request;
  return new Promise((resolve, reject) => {
    let stream: ClientHttp2Stream;
    try {
      stream = open(session, request);
    } catch (error) {
      hooks.onEnd();
      throw error;
    }
    const chunks: Buffer[] = [];
    let response: HttpResponse | undefined;
    let [isOver, hasHeard] = [false, false];
    let timer = setTimeout(timeOut, Math.min(timeoutMs, MAX_WAIT_FOR_HEADERS_MS));
    const ignoreAbort = onAbort(signal, () => end(signal?.reason));

    function timeOut(): void {
      hasHeard = false;
      setImmediate(giveUp);
    }

    function giveUp(): void {
      if (isOver) return;
      // A reader that takes nothing is no silence of the server's.
      if (hasHeard || stream.isPaused()) return void timer.refresh();
      hooks.onSilence();
      end(failure('ETIMEDOUT', 'it was silent for too long'));
    }

    function end(error?: Error): void {
      if (isOver) return;
      isOver = true;
      clearTimeout(timer);
      ignoreAbort();
      hooks.onEnd();
      if (error) {
        stream.close(constants.NGHTTP2_CANCEL);
        stream.destroy();
        response?.stream?.destroy(error);
        reject(error);
      } else if (response) {
        response.stream?.push(null);
        response.text = (chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks)).toString();
        resolve(response);
      }
    }

    function cutShort(cause?: Error): void {
      if (isOver) return;
      const wasRefused = stream.rstCode === constants.NGHTTP2_REFUSED_STREAM;
      end(wasRefused ? failure(NOT_TAKEN, 'it refused the request') : (cause ?? failure('ECONNRESET', 'it hung up')));
    }

    stream.on('response', (headers) => {
      if (isOver) return;
      hasHeard = true;
      response = { statusCode: headers[':status'] ?? 0, headers, text: '' };
      if (timeoutMs > MAX_WAIT_FOR_HEADERS_MS) {
        clearTimeout(timer);
        timer = setTimeout(timeOut, timeoutMs);
      }
      if (!streaming || response.statusCode >= 300) return;
      response.stream = new Readable({ read: () => stream.resume() });
      // Its reader may not be listening yet, and will then find the error on the stream.
      response.stream.on('error', () => {}).once('close', cutShort);
      resolve(response);
    });
    stream.on('data', (chunk: Buffer) => {
      if (isOver) return;
      hasHeard = true;
      timer.refresh();
      if (!response?.stream) chunks.push(chunk);
      else if (!response.stream.push(chunk)) stream.pause();
    });
    // Node.js also ends a stream that was reset, or whose connection was lost.
    stream.on('end', () => response && !stream.rstCode && !stream.destroyed && end());
    stream.on('error', cutShort).on('close', cutShort);
  });
}

function open(session: ClientHttp2Session, { method, path, headers, body, signal }: HttpRequest): ClientHttp2Stream {
  signal?.throwIfAborted();
  if (session.closed || session.destroyed) throw failure(NOT_TAKEN, 'it is closing the connection');
  const stream = session.request({ ':method': method, ':path': path, ...headers }, { endStream: body === undefined });
  return body === undefined ? stream : stream.end(body);
}
