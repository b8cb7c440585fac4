import { ApiError, stringifyJson } from '@coracle/api';
import type { Extension } from '../../core/request/interfaces.ts';
import type { Registry } from '../../core/request/registry.ts';
import type { ApiRequest, Reply } from '../../core/request/request.ts';
import { describeVersion, INFO, pathOfVersion } from './document.ts';

const ROOT = '/openapi/v3';

/** Serves `/openapi`. `aggregated` lists the API versions whose documents another server holds. */
export function createOpenApi(registry: Registry, aggregated: () => string[] = () => []): Extension {
  const documents = new Map<string, Buffer>();
  registry.onChange(() => documents.clear());

  function index(): Reply {
    const apiVersions = new Set([...registry.all().map(({ resource }) => resource.apiVersion), ...aggregated()]);
    const paths = [...apiVersions].map(pathOfVersion).map((path) => [path, { serverRelativeURL: `${ROOT}/${path}` }]);
    return { body: { paths: Object.fromEntries(paths) } };
  }

  function document(path: string): Reply {
    const kinds = registry.all().filter(({ resource }) => `${ROOT}/${pathOfVersion(resource.apiVersion)}` === path);
    if (kinds.length === 0) throw new ApiError(404, 'NotFound', `there is no OpenAPI document at ${path}`);
    const body = documents.get(path) ?? Buffer.from(stringifyJson(describeVersion(kinds)));
    documents.set(path, body);
    return { body };
  }

  async function answer(request: ApiRequest): Promise<Reply> {
    const { path } = request.attributes;
    if (path === '/openapi/v2') return emptyV2(request);
    return path === ROOT ? index() : document(path);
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

/** kubectl fetches this for a file of `kind: List`. With no definitions, it leaves validation to the server. */
function emptyV2({ incoming }: ApiRequest): Reply {
  if (incoming.headers.accept?.includes('protobuf')) return { body: '', contentType: 'application/octet-stream' };
  return { body: { swagger: '2.0', info: INFO, paths: {} } };
}
