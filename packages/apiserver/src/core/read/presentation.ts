// The three forms in which a client can ask for objects: whole, metadata only, or as a table.
import { badRequest } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { type WireType, wireTypeOf } from '@coracle/schema';
import { FORMATS, formatOf, noSuchFormat, parseAccept } from '../request/accept.ts';
import type { ApiRequest, Format } from '../request/request.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import { metadataStart } from '../storage/format/format.ts';
import { cells, columnDefinitions } from './table.ts';

/** Each method gives JSON in pieces, so that cached bytes are copied only once, into the answer. */
export interface Presentation {
  one(entry: CachedEntry): Buffer[];
  /** What comes before the items of a list. `]}` ends it. */
  listHead(metadata: object): Buffer;
  item(entry: CachedEntry): Buffer[];
  bookmark(metadata: object): Buffer;
  /** Present if the JSON is to become protobuf. */
  readonly wire?: Wire;
}

export interface Wire {
  readonly list: WireType;
  /** Objects are shown with all that they hold. */
  readonly isWhole: boolean;
}

const BARE_OPENING = Buffer.from('{"metadata":');
const CLOSE = Buffer.from('}');
export const LIST_END = Buffer.from(']}');

/** The answer to a review has only the one form, and a watch is never YAML. */
export function negotiate(kind: Kind, request: ApiRequest, { wholeOnly = false } = {}): Presentation {
  const { incoming, query } = request;
  const { accept } = incoming.headers;
  if (!accept || accept === 'application/json') return whole(kind);
  const offered = formatsFor(request);
  for (const range of parseAccept(accept)) {
    const { parameters } = range;
    const format = formatOf(range, offered);
    if (!format) continue;
    const form = parameters.get('as');
    const apiVersion = `${parameters.get('g')}/${parameters.get('v')}`;
    if (form && (wholeOnly || (apiVersion !== 'meta.k8s.io/v1' && apiVersion !== 'meta.k8s.io/v1beta1'))) continue;
    // As in Kubernetes, a table has no protobuf form, and of a custom resource only the metadata has.
    const staysJson = format === 'protobuf' && (form ? form === 'Table' : kind.customSchema);
    request.answerFormat = staysJson ? 'json' : format;
    const inProtobuf = request.answerFormat === 'protobuf' && forProtobuf(kind, form, apiVersion);
    if (inProtobuf) return inProtobuf;
    const show = parameters.get('drop') === 'metadata.managedFields' ? withoutManagedFields : asItIs;
    if (!form) return isTypedGoClient(accept) && !kind.customSchema ? withBareItems(kind, show) : whole(kind, show);
    if (form === 'Table') return table(kind, apiVersion, query.get('includeObject') || 'Metadata');
    if (isMetadata(form)) return metadataOnly(apiVersion, show);
  }
  throw noSuchFormat(offered);
}

function formatsFor({ attributes, isWebSocket }: ApiRequest): readonly Format[] {
  if (attributes.verb !== 'watch') return FORMATS;
  return isWebSocket ? ['json'] : ['json', 'protobuf'];
}

const isMetadata = (form: string) => form === 'PartialObjectMetadata' || form === 'PartialObjectMetadataList';

/** A review has no list, and needs nothing but `answerFormat`. */
function forProtobuf(kind: Kind, form: string | undefined, metaVersion: string): Presentation | undefined {
  if (form) {
    const list = isMetadata(form) ? wireTypeOf(metaVersion, 'PartialObjectMetadataList') : undefined;
    return list && { ...metadataOnly(metaVersion), wire: { list, isWhole: false } };
  }
  const list = wireTypeOf(kind.resource.apiVersion, `${kind.resource.kind}List`);
  return list && { ...whole(kind), wire: { list, isWhole: true } };
}

function opening(apiVersion: string, kind: string): string {
  return `{"kind":${JSON.stringify(kind)},"apiVersion":${JSON.stringify(apiVersion)},"metadata":`;
}

type Show = (entry: CachedEntry, part: Buffer) => Buffer[];
const asItIs: Show = (_, part) => [part];
/** They are a third of a pod's bytes, and the slowest to parse. */
const withoutManagedFields: Show = (entry, part) => entry.withoutManagedFields(part);

function whole({ resource: { apiVersion, kind }, listKind = `${kind}List` }: Kind, show = asItIs): Presentation {
  const item = (entry: CachedEntry) => show(entry, entry.bytes);
  return {
    one: item,
    item,
    listHead: (metadata) => Buffer.from(`${opening(apiVersion, listKind)}${JSON.stringify(metadata)},"items":[`),
    bookmark: (metadata) => Buffer.from(`${opening(apiVersion, kind)}${JSON.stringify(metadata)}}`),
  };
}

/** client-go asks for protobuf where it has a type to decode into, and in these very words if it is set to JSON. */
const isTypedGoClient = (accept: string) => accept.includes('protobuf') || accept === 'application/json, */*';

/**
 * In Kubernetes, the items of a built-in list have no `apiVersion` and `kind`. Go clears both in an object that comes
 * alone, but not in an item, which with them would no longer equal the same object from a get.
 */
function withBareItems(kind: Kind, show: Show): Presentation {
  const item = (entry: CachedEntry) => [BARE_OPENING, ...show(entry, entry.bytes.subarray(metadataStart(entry.bytes)))];
  return { ...whole(kind, show), item };
}

function metadataOnly(apiVersion: string, show = asItIs): Presentation {
  const resource = { apiVersion, kind: 'PartialObjectMetadata', plural: '', namespaced: false };
  const head = Buffer.from(opening(apiVersion, resource.kind));
  const item = (entry: CachedEntry) => [head, ...show(entry, entry.metadata), CLOSE];
  return { ...whole({ resource }), one: item, item };
}

function table(kind: Kind, apiVersion: string, includeObject: string): Presentation {
  if (!['None', 'Metadata', 'Object'].includes(includeObject)) {
    throw badRequest(`includeObject must be None, Metadata or Object, not ${JSON.stringify(includeObject)}`);
  }
  const included = includeObject === 'Object' ? whole(kind) : metadataOnly(apiVersion);
  const columns = columnDefinitions(kind);
  const listHead = (metadata: object) =>
    Buffer.from(`${opening(apiVersion, 'Table')}${JSON.stringify(metadata)},"columnDefinitions":${columns},"rows":[`);
  const item = (entry: CachedEntry) => [
    Buffer.from(`{"cells":${cells(kind, entry.decode())},"object":`),
    ...(includeObject === 'None' ? [Buffer.from('null')] : included.item(entry)),
    CLOSE,
  ];
  return {
    listHead,
    item,
    one: (entry) => [listHead({ resourceVersion: String(entry.resourceVersion) }), ...item(entry), LIST_END],
    bookmark: (metadata) => Buffer.concat([listHead(metadata), LIST_END]),
  };
}

export function presentOne(presentation: Presentation, entry: CachedEntry): Buffer {
  const pieces = presentation.one(entry);
  return pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
}
