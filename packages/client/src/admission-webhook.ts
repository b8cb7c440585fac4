import type { IncomingMessage, RequestListener } from 'node:http';
import {
  cloneJson,
  equalJson,
  isPlainObject,
  type KubeObject,
  messageOf,
  parseJson,
  stringifyJson,
  type UserInfo,
} from '@coracle/api';
import { type Log, problemsOnly } from './log.ts';
import type { JsonPatchOperation } from './rest/requests.ts';

/** The write that an API server asks a webhook about. */
export interface AdmissionRequest<T = KubeObject> {
  uid: string;
  operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  kind: { group: string; version: string; kind: string };
  resource: { group: string; version: string; resource: string };
  subResource?: string;
  name?: string;
  namespace?: string;
  userInfo: UserInfo;
  /** A mutating webhook changes it in place. Null on a deletion. */
  object: T | null;
  /** Null on a creation. */
  oldObject: T | null;
  dryRun?: boolean;
}

/** A webhook's answer. Without `deny`, the write is allowed. */
export interface AdmissionVerdict {
  /** Refuses the request, with this message. */
  deny?: string;
  warnings?: string[];
}

// biome-ignore lint/suspicious/noConfusingVoidType: a handler that allows need not return anything.
type Outcome = AdmissionVerdict | void;
/** Judges one write. It may change `request.object` in place. */
export type AdmissionHandler<T = KubeObject> = (request: AdmissionRequest<T>) => Outcome | Promise<Outcome>;

/** A review holds an object twice, and an API server takes none over 3 MiB. */
const MAX_REVIEW_BYTES = 7 * 2 ** 20;

/**
 * A listener for `https.createServer` that answers AdmissionReviews. If `handler` throws, the error is logged, the
 * answer is a 500, and the webhook's `failurePolicy` decides.
 */
export function admissionWebhook<T = KubeObject>(
  handler: AdmissionHandler<T>,
  { log = problemsOnly }: { log?: Log } = {},
): RequestListener {
  async function review(request: AdmissionRequest<T>) {
    const before = cloneJson(request.object);
    const { deny, warnings } = (await handler(request)) ?? {};
    if (deny !== undefined) return { allowed: false, status: { code: 403, message: deny }, warnings };
    const operations = difference(before, request.object, '');
    const patch = Buffer.from(stringifyJson(operations)).toString('base64');
    return { allowed: true, warnings, ...(operations.length > 0 && { patchType: 'JSONPatch', patch }) };
  }

  return async (incoming, outgoing) => {
    let failureCode = 400;
    try {
      const request = await readRequest<T>(incoming);
      failureCode = 500;
      const response = { uid: request.uid, ...(await review(request)) };
      const body = stringifyJson({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response });
      outgoing.writeHead(200, { 'content-type': 'application/json' }).end(body);
    } catch (error) {
      if (failureCode === 500) log.error({ err: error }, 'an admission handler failed');
      outgoing.writeHead(failureCode, { 'content-type': 'text/plain' }).end(messageOf(error));
    }
  };
}

async function readRequest<T>(incoming: IncomingMessage): Promise<AdmissionRequest<T>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > MAX_REVIEW_BYTES) throw new Error(`the body is over ${MAX_REVIEW_BYTES} bytes`);
    chunks.push(chunk);
  }
  const request = (parseJson(Buffer.concat(chunks).toString()) as { request?: AdmissionRequest<T> } | null)?.request;
  if (typeof request?.uid !== 'string') throw new Error('the body is not an AdmissionReview');
  return request;
}

/** A list that changed is replaced whole, which is exact: the patch is applied to this very object. */
function difference(before: unknown, after: unknown, path: string): JsonPatchOperation[] {
  if (equalJson(before, after)) return [];
  if (after === undefined) return [{ op: 'remove', path }];
  if (!isPlainObject(before) || !isPlainObject(after)) return [{ op: 'add', path, value: after }];
  const [old, current] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...current.keys()])].flatMap((key) =>
    difference(old.get(key), current.get(key), `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`),
  );
}
