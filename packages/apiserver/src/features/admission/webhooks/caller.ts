import type { IncomingMessage } from 'node:http';
import { Agent, type RequestOptions, request } from 'node:https';
import { posix } from 'node:path';
import { urlToHttpOptions } from 'node:url';
import { messageOf, stringifyJson, type WebhookClientConfig } from '@coracle/api';
import { parseJsonText } from '@coracle/schema';
import type { Store } from '../../../core/storage/format/store.ts';
import { resolveService, trusting } from './endpoints.ts';

const MAX_ANSWER_BYTES = 16 * 1024 * 1024;

/** Posts JSON to webhooks over connections that it keeps open. It follows no redirect. */
export class WebhookCaller {
  readonly #store: Store;
  readonly #agent = new Agent({ keepAlive: true, maxFreeSockets: 32, timeout: 60_000 });

  constructor(store: Store, signal: AbortSignal) {
    this.#store = store;
    signal.addEventListener('abort', () => this.#agent.destroy());
  }

  /** Returns the parsed answer. Throws an error that names the address and what went wrong. */
  async post(config: WebhookClientConfig, body: object, timeoutMs: number): Promise<unknown> {
    const url = urlOf(config);
    url.searchParams.set('timeout', `${Math.ceil(timeoutMs / 1000)}s`);
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const endpoint = config.service && resolveService(this.#store, config.service);
      const options: RequestOptions = {
        ...urlToHttpOptions(url),
        ...(endpoint && { hostname: endpoint.host, port: endpoint.port, servername: endpoint.servername }),
        method: 'POST',
        headers: { host: url.host, 'content-type': 'application/json', accept: 'application/json' },
        ...trusting(config.caBundle),
        agent: this.#agent,
        signal,
      };
      return await readAnswer(await send(options, stringifyJson(body)));
    } catch (error) {
      throw new Error(`Post "${url}": ${signal.aborted ? 'context deadline exceeded' : messageOf(error)}`);
    }
  }
}

/** The path is cleaned as Go's client cleans it. A Go server would redirect `//validate`, which is what envtest gives. */
function urlOf({ url = '', service }: WebhookClientConfig): URL {
  const address = new URL(service ? `https://${service.name}.${service.namespace}.svc:${service.port ?? 443}` : url);
  address.pathname = posix.resolve('/', service?.path ?? address.pathname);
  return address;
}

function send(options: RequestOptions, body: string): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let isAnswered = false;
    const outgoing = request(options, (response) => {
      isAnswered = true;
      resolve(response);
    });
    outgoing.on('error', (error: NodeJS.ErrnoException) => {
      // The webhook may close an idle connection just as it is used again.
      if (!isAnswered && outgoing.reusedSocket && error.code === 'ECONNRESET') resolve(send(options, body));
      else reject(error);
    });
    outgoing.end(body);
  });
}

async function readAnswer(response: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > MAX_ANSWER_BYTES) throw new Error(`the answer is larger than ${MAX_ANSWER_BYTES} bytes`);
    chunks.push(chunk);
  }
  const text = Buffer.concat(chunks).toString();
  const { statusCode = 0 } = response;
  if (statusCode < 200 || statusCode > 299)
    throw new Error(`the server answered ${statusCode}: ${text.slice(0, 200).trim()}`);
  return parseJsonText(text).value;
}
