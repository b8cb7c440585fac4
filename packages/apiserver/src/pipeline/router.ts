import { badRequest } from '@coracle/api';
import { noSuchPath, type Rest, serveResource } from '../rest/route.ts';
import type { ApiRequest, Reply } from './request.ts';
import type { Extension } from './stages.ts';

/** Gives an authorized request to its kind, or else to the first extension that wants it. */
export function route(rest: Rest, extensions: readonly Extension[], request: ApiRequest): Promise<Reply | undefined> {
  const { isResource, group, version, resource, namespace, name, verb } = request.attributes;
  const kind = isResource ? rest.registry.find(group, version, resource) : undefined;
  // An encoded slash would make the path mean something else than what was authorized.
  if (`${group}${version}${resource}${namespace}`.includes('/')) throw noSuchPath();
  if (name.includes('/') && verb !== 'list' && verb !== 'watch') throw badRequest(`a name may not contain '/'`);
  if (kind && request.upgrade && verb === 'watch')
    throw badRequest('a watch is served as a plain response, not over WebSocket');
  if (kind) return serveResource(rest, kind, request);
  for (const extension of extensions) {
    const answer = extension.handle?.(request);
    if (answer) return answer;
  }
  throw noSuchPath();
}
