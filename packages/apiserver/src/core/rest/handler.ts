// Every kind of object has the same verbs: get, list, watch, create, update, patch and delete. That is why kubectl and
// the garbage collector can work on kinds that they have never heard of. This file picks the code for a request's verb.
// Upstream installs such handlers for each kind, in k8s.io/apiserver/pkg/endpoints/installer.go.
import { ApiError, badRequest, methodNotAllowed } from '@coracle/api';
import { get } from '../read/get.ts';
import { list } from '../read/list.ts';
import { chooseFormat } from '../request/accept.ts';
import type { ClientCall } from '../request/call.ts';
import type { ApiRequest, Reply, Target } from '../request/request.ts';
import {
  type ServedKind,
  type ServedSubresource,
  subresourceOf,
  subresourceVerbs,
  verbsOf,
} from '../request/served-kind.ts';
import type { Watches } from '../watch/watches.ts';
import { create } from './create.ts';
import { deleteCollection, deleteOne } from './delete.ts';
import { patch } from './patch.ts';
import { act, connect, getView, updateView } from './subresources.ts';
import { update } from './update.ts';
import { serveVirtual } from './virtual.ts';

export type Rest = Pick<ClientCall, 'storage' | 'registry' | 'locks' | 'admission' | 'authorizer'> & {
  readonly watches: Watches;
};

type Answer = Promise<Reply | undefined>;

const HANDLERS: Readonly<Record<string, (call: ClientCall) => Answer>> = {
  get,
  list,
  create,
  update,
  patch,
  delete: deleteOne,
  deletecollection: deleteCollection,
};

export function noSuchPath(): ApiError {
  return new ApiError(404, 'NotFound', 'the server could not find the requested resource', {});
}

export function noSuchMethod(): ApiError {
  return methodNotAllowed('the server does not allow this method on the requested resource');
}

/** The one handler of every kind, built in or custom. */
export function serveResource(rest: Rest, kind: ServedKind, request: ApiRequest): Answer {
  const { storage, registry, locks, admission, authorizer } = rest;
  const { verb, name, subresource } = request.attributes;
  const namespace = namespaceFor(kind, request.target);
  const dryRun = request.query.has('dryRun');
  const call = { storage, registry, locks, admission, authorizer, kind, request, namespace, name, subresource, dryRun };
  if (kind.deprecation) request.warn(kind.deprecation);
  if (subresource) return serveSubresource(call, subresourceOf(kind, subresource));

  const needsName = verb === 'update' || verb === 'patch';
  const isMisplaced = (verb === 'create' && name) || (needsName && !name);
  if (isMisplaced || !verbsOf(kind).some((served) => served === verb)) throw noSuchMethod();
  if (kind.virtual) return serveVirtual(call, kind.virtual);
  return HANDLERS[verb]?.(call) ?? rest.watches.serve(call);
}

function serveSubresource(call: ClientCall, subresource: ServedSubresource | undefined): Answer {
  const { verb, subpath } = call.request.attributes;
  // A proxy passes on the rest of the path, and even the methods that have no verb, such as OPTIONS.
  const isProxied = call.subresource === 'proxy';
  if (!subresource || (subpath && !isProxied)) throw noSuchPath();
  if (!isProxied && !subresourceVerbs(subresource).includes(verb)) throw noSuchMethod();
  if (subresource.type !== 'connect') chooseFormat(call.request);
  switch (subresource.type) {
    case 'part':
      return verb === 'get' ? get(call) : verb === 'update' ? update(call) : patch(call);
    case 'view':
      return verb === 'get' ? getView(call, subresource) : updateView(call, subresource);
    case 'action':
      return act(call, subresource);
    case 'connect':
      // Whoever asks for a dry run must not have a command run for real.
      if (subresource.options && call.request.query.has('dryRun')) throw badRequest('dryRun is not supported');
      return connect(call, subresource);
  }
}

/** Only a list or a watch may span namespaces, and a cluster-scoped kind has no path inside one. */
function namespaceFor({ resource }: ServedKind, { attributes, isInNamespace, isNamed }: Target): string {
  const { namespace, verb } = attributes;
  if (resource.namespaced) {
    if (namespace) return namespace;
    if (isNamed) throw noSuchPath();
    if (verb === 'list' || verb === 'watch') return '';
    throw noSuchMethod();
  }
  if (isInNamespace) throw noSuchPath();
  return '';
}
