import { ApiError } from '@coracle/api';
import { paced, type Steps } from '@coracle/schema';
import { chooseFormat } from '../../core/request/accept.ts';
import type { Extension } from '../../core/request/interfaces.ts';
import type { Registry } from '../../core/request/registry.ts';
import type { ApiRequest, Reply } from '../../core/request/request.ts';
import { pathOfVersion } from './paths.ts';

const ROOT = '/openapi/v3';
const V2_PROTOBUF = 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf';

/** Serves `/openapi`. `aggregated` lists the API versions whose documents another server holds. */
export function createOpenApi(registry: Registry, aggregated: () => string[] = () => []): Extension {
  /** Those who ask while a document is being made wait for the same one. */
  const documents = new Map<string, Promise<Buffer>>();
  registry.onChange(() => documents.clear());

  function index(): Reply {
    const apiVersions = new Set([...registry.all().map(({ resource }) => resource.apiVersion), ...aggregated()]);
    const paths = [...apiVersions].map(pathOfVersion).map((path) => [path, { serverRelativeURL: `${ROOT}/${path}` }]);
    return { body: { paths: Object.fromEntries(paths) } };
  }

  function document(key: string, steps: Steps<Uint8Array[]>, request: ApiRequest): Promise<Buffer> {
    const bytes = documents.get(key) ?? paced(steps, request).then((pieces) => Buffer.concat(pieces));
    documents.set(key, bytes);
    return bytes;
  }

  async function answer(request: ApiRequest): Promise<Reply> {
    const { path } = request.attributes;
    if (path === ROOT) return index();
    const wantsProtobuf = path === '/openapi/v2' && request.incoming.headers.accept?.includes('proto-openapi');
    if (!wantsProtobuf) chooseFormat(request, ['json']);
    const { v2Json, v2Protobuf, v3Json } = await import('./document.ts');
    if (path === '/openapi/v2') {
      if (!wantsProtobuf) return { body: await document(path, v2Json(registry.all()), request) };
      return { body: await document(V2_PROTOBUF, v2Protobuf(registry.all()), request), contentType: V2_PROTOBUF };
    }
    const kinds = registry.all().filter(({ resource }) => `${ROOT}/${pathOfVersion(resource.apiVersion)}` === path);
    if (kinds.length === 0) throw new ApiError(404, 'NotFound', `there is no OpenAPI document at ${path}`);
    return { body: await document(path, v3Json(kinds), request) };
  }

  return {
    handle(request) {
      const { verb, path } = request.attributes;
      if (verb !== 'get' || !path.startsWith('/openapi/')) return undefined;
      const isAggregated = aggregated().some((apiVersion) => path === `${ROOT}/${pathOfVersion(apiVersion)}`);
      return isAggregated ? undefined : answer(request);
    },
  };
}
