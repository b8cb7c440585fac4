import { ApiError, equalJson } from '@coracle/api';
import { paced, type Steps } from '@coracle/schema';
import { chooseFormat } from '../../core/request/accept.ts';
import type { Extension } from '../../core/request/interfaces.ts';
import type { Registry } from '../../core/request/registry.ts';
import type { ApiRequest, Reply } from '../../core/request/request.ts';
import type { AggregatedDocument, Aggregation } from '../aggregation/index.ts';
import { journalKinds } from '../journal/index.ts';
import { pathOfVersion } from './paths.ts';

const ROOT = '/openapi/v3';
const V2 = '/openapi/v2';
const V2_PROTOBUF = 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf';

/** Serves `/openapi`. An aggregated server answers for its own version 3, and has its kinds merged into version 2. */
export function createOpenApi(registry: Registry, aggregation: Aggregation): Extension {
  const allKinds = () => [...registry.all(), ...journalKinds];
  /** Those who ask while a document is being made wait for the same one. */
  const documents = new Map<string, Promise<Buffer>>();
  registry.onChange(() => documents.clear());
  let merged: AggregatedDocument[] = [];

  function index(): Reply {
    const apiVersions = new Set([
      ...allKinds().map(({ resource }) => resource.apiVersion),
      ...aggregation.apiVersions(),
    ]);
    const paths = [...apiVersions].map(pathOfVersion).map((path) => [path, { serverRelativeURL: `${ROOT}/${path}` }]);
    return { body: { paths: Object.fromEntries(paths) } };
  }

  function document(key: string, steps: Steps<Uint8Array[]>, request: ApiRequest): Promise<Buffer> {
    const bytes = documents.get(key) ?? paced(steps, request).then((pieces) => Buffer.concat(pieces));
    documents.set(key, bytes);
    return bytes;
  }

  async function answerV2(request: ApiRequest): Promise<Reply> {
    const wantsProtobuf = request.incoming.headers.accept?.includes('proto-openapi');
    if (!wantsProtobuf) chooseFormat(request, ['json']);
    const { v2Json, v2Protobuf } = await import('./document.ts');
    const others = await aggregation.openApiV2();
    if (!equalJson(others, merged)) for (const key of [V2, V2_PROTOBUF]) documents.delete(key);
    merged = others;
    if (!wantsProtobuf) return { body: await document(V2, v2Json(allKinds(), others), request) };
    return { body: await document(V2_PROTOBUF, v2Protobuf(allKinds(), others), request), contentType: V2_PROTOBUF };
  }

  async function answer(request: ApiRequest): Promise<Reply> {
    const { path } = request.attributes;
    if (path === ROOT) return index();
    if (path === V2) return answerV2(request);
    chooseFormat(request, ['json']);
    const { v3Json } = await import('./document.ts');
    const kinds = allKinds().filter(({ resource }) => `${ROOT}/${pathOfVersion(resource.apiVersion)}` === path);
    if (kinds.length === 0) throw new ApiError(404, 'NotFound', `there is no OpenAPI document at ${path}`);
    return { body: await document(path, v3Json(kinds), request) };
  }

  return {
    handle(request) {
      const { verb, path } = request.attributes;
      if (verb !== 'get' || !path.startsWith('/openapi/')) return undefined;
      const isAggregated = aggregation
        .apiVersions()
        .some((apiVersion) => path === `${ROOT}/${pathOfVersion(apiVersion)}`);
      return isAggregated ? undefined : answer(request);
    },
  };
}
