import { isPlainObject, splitApiVersion } from '@coracle/api';
import type { Verb } from '@coracle/kinds';
import type { JsonObject } from '@coracle/schema';
import { freeForm, META_PACKAGE, patchTypesFor, shapeOf, typeNameOf } from '@coracle/schema';
import { Components, referenceTo } from '@coracle/schema/openapi';
import { type ServedKind, verbsOf } from '../../core/request/served-kind.ts';

export const INFO = { title: 'Coracle', version: 'v1.34' };

/** `api/v1` or `apis/apps/v1`. */
export function pathOfVersion(apiVersion: string): string {
  return `${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
}

/** The OpenAPI v3 document for the kinds of one group and version. */
export function describeVersion(kinds: readonly ServedKind[]): JsonObject {
  const components = new Components();
  const paths = Object.assign({}, ...kinds.map((kind) => describePaths(kind, schemaOf(kind, components))));
  return { openapi: '3.0.0', info: INFO, paths, components: { schemas: components.schemas } };
}

function groupVersionKind({ resource }: ServedKind): JsonObject {
  return { ...splitApiVersion(resource.apiVersion), kind: resource.kind };
}

function schemaOf(kind: ServedKind, components: Components): JsonObject {
  const builtIn = typeNameOf(kind.resource.apiVersion, kind.resource.kind);
  if (builtIn && !kind.customSchema) return components.use(builtIn);
  const { group, version } = splitApiVersion(kind.resource.apiVersion);
  const name = [...group.split('.').reverse(), version, kind.resource.kind].join('.');
  const schema: JsonObject = { ...(kind.customSchema ?? { 'x-kubernetes-preserve-unknown-fields': true }) };
  components.schemas[name] = {
    ...schema,
    type: 'object',
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      ...(isPlainObject(schema.properties) ? schema.properties : {}),
      metadata: { allOf: [components.use(`${META_PACKAGE}.ObjectMeta`)] },
    },
    'x-kubernetes-group-version-kind': [groupVersionKind(kind)],
  };
  return referenceTo(name);
}

const parameter = (place: 'query' | 'path', name: string) => ({
  name,
  in: place,
  required: place === 'path',
  schema: { type: 'string' },
});
const writeParameters = ['dryRun', 'fieldManager', 'fieldValidation'].map((name) => parameter('query', name));

/** kubectl reads two things from `patch`: that the server validates fields, and which patch types it takes. */
function describePaths(kind: ServedKind, schema: JsonObject): JsonObject {
  const { apiVersion, plural, namespaced } = kind.resource;
  const operation = (verb: Verb, action: string, answer: JsonObject, bodies?: JsonObject) =>
    verbsOf(kind).includes(verb)
      ? {
          ...(bodies && { parameters: writeParameters, requestBody: { required: true, content: bodies } }),
          responses: { default: { description: 'The result', content: { 'application/json': { schema: answer } } } },
          'x-kubernetes-action': action,
          'x-kubernetes-group-version-kind': groupVersionKind(kind),
        }
      : undefined;
  const anyObject = { type: 'object' };
  const list = { type: 'object', properties: { items: { type: 'array', items: schema } } };
  const whole = { 'application/json': { schema }, 'application/yaml': { schema } };
  const patchTypes = patchTypesFor(kind.customSchema ? freeForm : shapeOf(apiVersion, kind.resource.kind));
  const scope = namespaced ? [parameter('path', 'namespace')] : [];
  const collection = `/${pathOfVersion(apiVersion)}${namespaced ? '/namespaces/{namespace}' : ''}/${plural}`;
  return {
    [collection]: {
      parameters: scope,
      get: operation('list', 'list', list),
      post: operation('create', 'post', schema, whole),
      delete: operation('deletecollection', 'deletecollection', anyObject),
    },
    [`${collection}/{name}`]: {
      parameters: [...scope, parameter('path', 'name')],
      get: operation('get', 'get', schema),
      put: operation('update', 'put', schema, whole),
      patch: operation('patch', 'patch', schema, Object.fromEntries(patchTypes.map((type) => [type, {}]))),
      delete: operation('delete', 'delete', anyObject),
    },
  };
}
