// A kind's paths in OpenAPI. kubectl reads two things from `patch`: that the server validates fields, and which patch
// types it takes.
import { splitApiVersion } from '@coracle/api';
import type { Verb } from '@coracle/kinds';
import { freeForm, type JsonObject, patchTypesFor, shapeOf } from '@coracle/schema';
import type { OpenApiVersion } from '@coracle/schema/openapi';
import { type ServedKind, verbsOf } from '../../core/request/served-kind.ts';

/** `api/v1` or `apis/apps/v1`. */
export function pathOfVersion(apiVersion: string): string {
  return `${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
}

export function groupVersionKind({ resource }: ServedKind): JsonObject {
  return { ...splitApiVersion(resource.apiVersion), kind: resource.kind };
}

interface Body {
  readonly types: readonly string[];
  readonly schema: JsonObject;
}

const ANY_OBJECT = { type: 'object' };
const WRITE_OPTIONS = ['dryRun', 'fieldManager', 'fieldValidation'];

function parameter(place: 'query' | 'path', name: string, version: OpenApiVersion): JsonObject {
  const type = { type: 'string' };
  return { name, in: place, required: place === 'path' || undefined, ...(version === 2 ? type : { schema: type }) };
}

function exchange(answer: JsonObject, body: Body | undefined, version: OpenApiVersion): JsonObject {
  const description = 'The result';
  const options = WRITE_OPTIONS.map((name) => parameter('query', name, version));
  if (version === 2) {
    return {
      consumes: body?.types,
      produces: ['application/json'],
      parameters: body && [{ name: 'body', in: 'body', required: true, schema: body.schema }, ...options],
      responses: { 200: { description, schema: answer } },
    };
  }
  const content = body && Object.fromEntries(body.types.map((type) => [type, { schema: body.schema }]));
  return {
    parameters: body && options,
    requestBody: body && { required: true, content },
    responses: { 200: { description, content: { 'application/json': { schema: answer } } } },
  };
}

export function describePaths(kind: ServedKind, schema: JsonObject, version: OpenApiVersion): JsonObject {
  const { apiVersion, plural, namespaced } = kind.resource;
  const operation = (verb: Verb, action: string, answer: JsonObject, body?: Body) =>
    verbsOf(kind).includes(verb)
      ? {
          ...exchange(answer, body, version),
          'x-kubernetes-action': action,
          'x-kubernetes-group-version-kind': groupVersionKind(kind),
        }
      : undefined;
  const list = { type: 'object', properties: { items: { type: 'array', items: schema } } };
  const whole = { types: ['application/json', 'application/yaml'], schema };
  const patch = {
    types: patchTypesFor(kind.customSchema ? freeForm : shapeOf(apiVersion, kind.resource.kind)),
    schema: ANY_OBJECT,
  };
  const scope = namespaced ? [parameter('path', 'namespace', version)] : undefined;
  const collection = `/${pathOfVersion(apiVersion)}${namespaced ? '/namespaces/{namespace}' : ''}/${plural}`;
  return {
    [collection]: {
      parameters: scope,
      get: operation('list', 'list', list),
      post: operation('create', 'post', schema, whole),
      delete: operation('deletecollection', 'deletecollection', ANY_OBJECT),
    },
    [`${collection}/{name}`]: {
      parameters: [...(scope ?? []), parameter('path', 'name', version)],
      get: operation('get', 'get', schema),
      put: operation('update', 'put', schema, whole),
      patch: operation('patch', 'patch', schema, patch),
      delete: operation('delete', 'delete', ANY_OBJECT),
    },
  };
}
