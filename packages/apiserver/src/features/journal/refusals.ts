import type { ApiError, Gate, RefusedRequest } from '@coracle/api';
import type { ApiRequest, Stage } from '../../core/request/request.ts';
import { REFUSED_BY } from '../admission/chain/plugin.ts';
import { isComponent } from './chain.ts';
import { Latest } from './latest.ts';
import type { Reader } from './reader.ts';

const KEPT_MS = 60 * 60_000;
const MAX_CAUSES = 16;
const WRITES = new Set(['create', 'update', 'patch', 'delete', 'deletecollection']);

const GATES: Record<Stage, Gate> = {
  authentication: 'authentication',
  fairness: 'storage',
  authorization: 'authorization',
  decoding: 'validation',
  mutation: 'admission',
  validation: 'validation',
  admission: 'admission',
  storage: 'storage',
  response: 'storage',
};

/** The last refusal of each user's request for each object, until that user gets through. */
export class Refusals {
  readonly #known = new Latest<RefusedRequest>(512);
  /** Apart, so that strangers cannot push out what users want explained. */
  readonly #unauthenticated = new Latest<RefusedRequest>(128);

  observe(request: ApiRequest): void {
    const { error, attributes } = request;
    if (!attributes.isResource) return;
    if (error) this.#refused(request, error);
    else if (this.#known.size > 0 && !request.query.has('dryRun')) this.#passed(request);
  }

  /** The latest first, of all namespaces unless one is given. A reader sees another's request only for an object that they could read. */
  list(namespace: string | undefined, reader: Reader): RefusedRequest[] {
    const mayRead = ({ resource, group, namespace, name }: RefusedRequest) =>
      reader.mayRead(group ? `${resource}.${group}` : resource, namespace, name);
    return [...this.#known.values(), ...this.#unauthenticated.values()]
      .filter((each) => each.namespace === (namespace ?? each.namespace) && each.time > Date.now() - KEPT_MS)
      .map((each) => ({ ...each, isOwn: each.user === reader.username }))
      .filter((each) => reader.mayInspect(each.user, each.namespace) && (each.isOwn || mayRead(each)))
      .sort((a, b) => b.time - a.time);
  }

  #refused(request: ApiRequest, error: ApiError): void {
    if (!isWorthKeeping(request, error)) return;
    const book = request.stage === 'authentication' ? this.#unauthenticated : this.#known;
    const key = keyOf(request, nameOf(request));
    const { count = 0, causeUids: earlier = [] } = book.get(key) ?? {};
    // Creates that are refused before their name is read share one entry, whichever objects they were made for.
    const causeUids = [...new Set([...(request.cause?.split('@', 1) ?? []), ...earlier])].slice(0, MAX_CAUSES);
    book.set(key, { ...describe(request, error, count + 1), ...(causeUids.length > 0 && { causeUids }) });
  }

  #passed(request: ApiRequest): void {
    const name = nameOf(request);
    this.#known.delete(keyOf(request, name));
    // A create that was refused before its body was read has no name.
    if (request.attributes.verb === 'create') this.#known.delete(keyOf(request, ''));
  }
}

const nameOf = ({ attributes, objectName }: ApiRequest) => attributes.name || (objectName ?? '');

/** A copy, since a slice would keep all of a long string alive. */
const clip = (text: string, length = 256) => (text.length <= length ? text : `${Buffer.from(text.slice(0, length))}…`);

function keyOf(
  { user, attributes: { verb, group, resource, subresource, namespace } }: ApiRequest,
  name: string,
): string {
  // An operator may be allowed to write an object and not its status, and does both on every turn.
  return clip(
    [user.username, WRITES.has(verb), subresource === 'status', group, resource, namespace, name].join('\n'),
    1024,
  );
}

function isWorthKeeping({ attributes, stage, user, query, annotations }: ApiRequest, { code }: ApiError): boolean {
  if (stage === 'authentication' || stage === 'authorization') return true;
  if (!WRITES.has(attributes.verb) || query.has('dryRun') || attributes.resource === 'events') return false;
  if (code === 404) return REFUSED_BY in annotations;
  // Losing a race and trying again is a controller's daily life.
  return code !== 409 || !isComponent(user.username);
}

function gateOf({ stage, annotations }: ApiRequest, { code }: ApiError): Gate {
  if (REFUSED_BY in annotations) return 'admission';
  if (stage === 'authentication') return code === 403 ? 'authorization' : 'authentication';
  if (code === 409 || code > 500) return 'storage';
  if (code === 400 || code === 422) return 'validation';
  return code === 403 && GATES[stage] !== 'admission' ? 'authorization' : GATES[stage];
}

function describe(request: ApiRequest, error: ApiError, count: number): RefusedRequest {
  const { verb, group, resource, subresource, namespace } = request.attributes;
  const gate = gateOf(request, error);
  // A parser, a rule or a webhook may quote the value that it refuses.
  const isSecret = resource === 'secrets' && gate !== 'authentication' && gate !== 'authorization';
  const withheld = 'the details are withheld, because they may quote a Secret';
  const message = gate === 'authentication' && typeof error.cause === 'string' ? error.cause : error.message;
  return {
    time: Date.now(),
    count,
    gate,
    by: request.annotations[REFUSED_BY],
    user: clip(request.user.username),
    verb,
    ...(request.incoming.headers['content-type']?.startsWith('application/apply-patch') && { isApply: true }),
    group: clip(group),
    resource: clip(resource),
    subresource: clip(subresource),
    namespace: clip(namespace),
    name: clip(nameOf(request)),
    code: error.code,
    reason: clip(error.reason),
    message: isSecret ? `${clip(error.reason)}: ${withheld}` : clip(message, 2048),
    causes: (error.details?.causes ?? []).slice(0, 10).map(({ field = '', message = '', reason = '' }) => ({
      field: clip(field),
      message: clip(isSecret ? reason : message, 512),
    })),
  };
}
