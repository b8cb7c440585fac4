// The documents, put together from a part for each kind. Many large definitions make them long work.
import { splitApiVersion, stringifyJson } from '@coracle/api';
import { schemaTable } from '@coracle/api/schema';
import { type JsonObject, OBJECT_META, type Steps, typeNameOf } from '@coracle/schema';
import {
  aggregatedDefinitions,
  Components,
  encodeDocument,
  type OpenApiVersion,
  publishedSchema,
  referenceTo,
  reportSchemas,
} from '@coracle/schema/openapi';
import type { ServedKind } from '../../core/request/served-kind.ts';
import type { AggregatedDocument } from '../aggregation/index.ts';
import { describePaths, groupVersionKind } from './paths.ts';

const INFO = { title: 'Coracle', version: 'v1.34' };
const ANY_FIELDS = { 'x-kubernetes-preserve-unknown-fields': true };

interface Part {
  readonly paths: JsonObject;
  readonly definitions: JsonObject;
}

const builtInTypeOf = ({ resource, customSchema }: ServedKind) =>
  customSchema ? undefined : typeNameOf(resource.apiVersion, resource.kind);

function* partFor(kind: ServedKind, version: OpenApiVersion): Steps<Part> {
  const builtIn = builtInTypeOf(kind);
  if (builtIn) return { paths: describePaths(kind, referenceTo(builtIn, version), version), definitions: {} };
  const api = splitApiVersion(kind.resource.apiVersion);
  const name = [...api.group.split('.').reverse(), api.version, kind.resource.kind].join('.');
  // A definition must not take the place of a built-in type.
  if (name in schemaTable.types) return { paths: {}, definitions: {} };
  const schema = yield* publishedSchema({ ...(kind.customSchema ?? reportSchemas[name] ?? ANY_FIELDS) }, version);
  return {
    paths: describePaths(kind, referenceTo(name, version), version),
    definitions: { [name]: { ...schema, 'x-kubernetes-group-version-kind': [groupVersionKind(kind)] } },
  };
}

interface Contents {
  readonly kinds: readonly ServedKind[];
  /** The built-in types to define, besides those that these use. */
  readonly types: readonly string[];
  readonly aggregated?: readonly AggregatedDocument[];
}

/** Encodes the built-in types, then each kind, and then what each aggregated server adds to those. */
function* encodeParts<T>(
  { kinds, types, aggregated = [] }: Contents,
  version: OpenApiVersion,
  encode: (part: Part) => T,
): Steps<T[]> {
  const components = new Components(version);
  for (const type of types) components.use(type);
  const encoded = [encode({ paths: {}, definitions: components.schemas })];
  const taken = new Set(Object.keys(components.schemas));
  function* add(part: Part): Steps<void> {
    yield;
    for (const name of Object.keys(part.definitions)) taken.add(name);
    encoded.push(encode(part));
    yield;
  }
  for (const kind of kinds) yield* add(yield* partFor(kind, version));
  for (const { apiVersion, document } of aggregated) {
    yield* add({ paths: {}, definitions: yield* aggregatedDefinitions(document, apiVersion, taken) });
  }
  return encoded;
}

const membersOf = (object: JsonObject) => Buffer.from(stringifyJson(object).slice(1, -1));
const asJson = ({ paths, definitions }: Part) => ({ paths: membersOf(paths), definitions: membersOf(definitions) });

const COMMA = Buffer.from(',');
const joined = (members: Buffer[]) => members.flatMap((each) => (each.length > 0 ? [COMMA, each] : [])).slice(1);

function* jsonDocument(contents: Contents, version: OpenApiVersion): Steps<Buffer[]> {
  const parts = yield* encodeParts(contents, version, asJson);
  const [name, open, close] =
    version === 2
      ? ['"swagger":"2.0"', '"definitions":{', '}']
      : ['"openapi":"3.0.0"', '"components":{"schemas":{', '}}'];
  return [
    Buffer.from(`{${name},"info":${JSON.stringify(INFO)},"paths":{`),
    ...joined(parts.map(({ paths }) => paths)),
    Buffer.from(`},${open}`),
    ...joined(parts.map(({ definitions }) => definitions)),
    Buffer.from(`${close}}`),
  ];
}

/** For the kinds of one group and version. */
export function v3Json(kinds: readonly ServedKind[]): Steps<Buffer[]> {
  return jsonDocument({ kinds, types: [OBJECT_META, ...kinds.flatMap((kind) => builtInTypeOf(kind) ?? [])] }, 3);
}

export function v2Json(kinds: readonly ServedKind[], aggregated: readonly AggregatedDocument[]): Steps<Buffer[]> {
  return jsonDocument({ kinds, types: Object.keys(schemaTable.types), aggregated }, 2);
}

export function* v2Protobuf(
  kinds: readonly ServedKind[],
  aggregated: readonly AggregatedDocument[],
): Steps<Uint8Array[]> {
  const contents = { kinds, types: Object.keys(schemaTable.types), aggregated };
  const parts = yield* encodeParts(contents, 2, (part) => encodeDocument({ ...part }));
  return [encodeDocument({ swagger: '2.0', info: INFO }), ...parts];
}
