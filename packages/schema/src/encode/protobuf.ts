// An answer in protobuf is `k8s\0`, then the envelope `{1: {1: apiVersion, 2: kind}, 2: the object}`.
// Upstream's counterpart is k8s.io/apimachinery/pkg/runtime/serializer/protobuf.
import { endOfValue, findMember } from '@coracle/api';
import { MAGIC } from '../decode/protobuf.ts';
import { type FieldShape, OBJECT_META, type Shape, type StructShape, shapeNamed, shapeOf } from '../shape/shape.ts';
import { Transcoder } from './transcoder.ts';
import { WireWriter } from './wire-writer.ts';

const FRAME_HEAD_BYTES = 4;
const SCRATCH_BYTES = 64 * 1024;

let scratch: Buffer | undefined;

/** What it writes is valid only until the next one is made. */
function newWriter(): WireWriter {
  scratch ??= Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  return new WireWriter(scratch);
}

/** A kind of object or list that has a protobuf form. */
export class WireType {
  readonly #shape: StructShape;
  readonly #opening: Buffer;

  constructor(apiVersion: string, kind: string, shape: StructShape) {
    const out = newWriter();
    out.raw(MAGIC);
    const start = out.open(1);
    out.text(1, apiVersion);
    out.text(2, kind);
    out.close(start);
    this.#opening = Buffer.from(out.written);
    this.#shape = shape;
  }

  encode(json: Buffer): Buffer {
    const out = newWriter();
    out.raw(this.#opening);
    new Transcoder(json, out).message(2, this.#shape);
    return Buffer.from(out.written);
  }

  /** What comes before the items of a list, which must say how many bytes they are. */
  listHead(metadata: Buffer, itemBytes: number): Buffer {
    const field = Buffer.from(this.#field('metadata', metadata));
    const out = newWriter();
    out.raw(this.#opening);
    out.announce(2, field.length + itemBytes);
    return Buffer.concat([out.written, field]);
  }

  listItem(json: Buffer): Buffer {
    return Buffer.from(this.#field('items', json));
  }

  listItemLength(json: Buffer): number {
    return this.#field('items', json).length;
  }

  #field(name: string, json: Buffer): Buffer {
    const field = this.#shape.fields.get(name);
    const shape = field?.shape.type === 'list' ? field.shape.items : field?.shape;
    const number = field?.proto?.[0];
    if (!number || shape?.type !== 'struct') throw new Error(`${this.#shape.name} is no list`);
    const out = newWriter();
    new Transcoder(json, out).message(number, shape);
    return out.written;
  }
}

/** Holds only what the schema table names, and so is bounded. */
const wireTypes = new Map<string, WireType>();

/** Undefined for a kind that is only ever JSON. */
export function wireTypeOf(apiVersion: string, kind: string): WireType | undefined {
  const key = `${apiVersion} ${kind}`;
  const known = wireTypes.get(key);
  if (known) return known;
  const shape = metadataShape(apiVersion, kind) ?? shapeOf(apiVersion, kind);
  if (shape.type !== 'struct') return undefined;
  const type = new WireType(apiVersion, kind, shape);
  wireTypes.set(key, type);
  return type;
}

/** The protobuf form of compact JSON that names its own type, if that type has one. */
export function encodeProtobuf(json: Buffer): Buffer | undefined {
  const member = (name: string) => {
    const start = findMember(json, 0, name);
    return start === undefined ? '' : json.toString('latin1', start + 1, endOfValue(json, start) - 1);
  };
  return wireTypeOf(member('apiVersion'), member('kind'))?.encode(json);
}

/** What comes before an encoded object in a watch: the frame's length, and `{1: type, 2: {1: …}}` with no envelope. */
export function watchFrameHead(type: string, objectBytes: number): Buffer {
  const inner = newWriter();
  inner.announce(1, objectBytes);
  const holder = Buffer.from(inner.written);
  const out = newWriter();
  out.raw(Buffer.alloc(FRAME_HEAD_BYTES));
  out.text(1, type);
  out.announce(2, holder.length + objectBytes);
  const head = Buffer.concat([out.written, holder]);
  head.writeUInt32BE(head.length - FRAME_HEAD_BYTES + objectBytes);
  return head;
}

/** The schema table lacks these, since OpenAPI does. The older list has its two fields the other way round. */
function metadataShape(apiVersion: string, kind: string): Shape | undefined {
  const isBeta = apiVersion === 'meta.k8s.io/v1beta1';
  if (!isBeta && apiVersion !== 'meta.k8s.io/v1') return undefined;
  const object = numbered(kind, ['metadata', shapeNamed(OBJECT_META)]);
  if (kind === 'PartialObjectMetadata') return object;
  if (kind !== 'PartialObjectMetadataList') return undefined;
  const metadata = ['metadata', shapeOf('v1', 'ListMeta')] as const;
  const items = ['items', { type: 'list', items: object, listType: 'atomic', keys: [] }] as const;
  return isBeta ? numbered(kind, items, metadata) : numbered(kind, metadata, items);
}

function numbered(name: string, ...members: (readonly [string, Shape])[]): StructShape {
  const fields = new Map<string, FieldShape>(
    members.map(([key, shape], position) => [key, { name: key, shape, position, proto: [position + 1] }]),
  );
  return { type: 'struct', name, fields, alwaysPresent: [], nullWhenAbsent: [], atomic: false };
}
