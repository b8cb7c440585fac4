import type { Extension } from '../request/interfaces.ts';
import type { ApiRequest, Reply } from '../request/request.ts';
import { noSuchPath, type Rest, serveResource } from './handler.ts';

/** Gives an authorized request to its kind, or else to the first extension that wants it. */
export function route(rest: Rest, extensions: readonly Extension[], request: ApiRequest): Promise<Reply | undefined> {
  if (request.target.fault) throw request.target.fault;
  const { isResource, group, version, resource } = request.attributes;
  const kind = isResource ? rest.registry.find(group, version, resource) : undefined;
  if (kind) return serveResource(rest, kind, request);
  for (const extension of extensions) {
    const answer = extension.handle?.(request);
    if (answer) return answer;
  }
  throw noSuchPath();
}
