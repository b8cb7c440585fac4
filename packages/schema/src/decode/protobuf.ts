import { ApiError, badRequest, messageOf } from '@coracle/api';
import protobuf from 'protobufjs/minimal.js';
import type { JsonObject } from '../shape/json-value.ts';
import { checkLimits, MAX_DEPTH, MAX_VALUES, Tally, tooDeep, tooManyValues } from '../shape/limits.ts';
import { JSON_SCHEMA_PROPS } from '../shape/normalize.ts';
import { type Shape, type StructShape, shapeNamed } from '../shape/shape.ts';
import { parseJsonText } from './json.ts';

/** A varint, or the bytes of anything else. */
type WireValue = bigint | Buffer;
/** The values of a message by field number, in the order they came. */
type Message = Map<number, WireValue[]>;

export const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';
export const MAGIC = Buffer.from('k8s\0');
const nothing = Buffer.alloc(0);

/** Reads `k8s\0`, then `{1: {1: apiVersion, 2: kind}, 2: the object}`, into the object's JSON form. */
export function decodeProtobuf(body: Buffer, shape: StructShape): JsonObject {
  try {
    if (!body.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error('it does not start with "k8s\\0"');
    const decoder = new Decoder();
    const envelope = decoder.message(body.subarray(MAGIC.length));
    const type = decoder.message(last(envelope, 1));
    const object = decoder.struct(last(envelope, 2), shape, 0);
    Object.assign(object, { apiVersion: text(last(type, 1)), kind: text(last(type, 2)) });
    checkLimits(object);
    return object;
  } catch (error) {
    if (error instanceof ApiError) throw error;
    throw badRequest(`the body is not valid protobuf: ${messageOf(error)}`);
  }
}

function last(message: Message, number: number): WireValue | undefined {
  return message.get(number)?.at(-1);
}

function bytes(value: WireValue = nothing): Buffer {
  if (typeof value === 'bigint') throw new Error('a field has a number where bytes belong');
  return value;
}

function text(value?: WireValue): string {
  return bytes(value).toString();
}

function integer(value: WireValue = 0n, bits = 64): bigint {
  if (typeof value !== 'bigint') throw new Error('a field has bytes where a number belongs');
  return BigInt.asIntN(bits, value);
}

function readVarint(reader: protobuf.Reader): bigint {
  const { low, high } = reader.uint64();
  return (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
}

function readValue(reader: protobuf.Reader, source: Buffer, wireType: number): WireValue {
  if (wireType === 0) return readVarint(reader);
  const length = wireType === 2 ? reader.uint32() : { 1: 8, 5: 4 }[wireType];
  if (length === undefined) throw new Error(`a field has the unknown wire type ${wireType}`);
  if (reader.pos + length > source.length) throw new Error('a field runs past the end of its message');
  reader.pos += length;
  return source.subarray(reader.pos - length, reader.pos);
}

function timestamp(message: Message): string | undefined {
  if (message.size === 0) return undefined;
  const seconds = new Date(Number(integer(last(message, 1))) * 1000).toISOString().slice(0, -5);
  return `${seconds}.${String(integer(last(message, 2))).padStart(9, '0')}Z`;
}

/** Reads one body, and counts its values so that a small body cannot ask for much work. */
class Decoder {
  private values = 0;
  /** Of the parts that take more memory than their fields on the wire suggest. */
  private readonly tally = new Tally();

  message(value: WireValue | undefined): Message {
    const source = bytes(value);
    const reader = protobuf.Reader.create(source);
    const message: Message = new Map();
    while (reader.pos < source.length) {
      // Go also sends the zero values that JSON leaves out.
      if (++this.values > 2 * MAX_VALUES) throw tooManyValues();
      const tag = reader.uint32();
      if (tag >>> 3 === 0) throw new Error('a field has the number 0');
      const values = message.get(tag >>> 3) ?? [];
      values.push(readValue(reader, source, tag & 7));
      message.set(tag >>> 3, values);
    }
    return message;
  }

  struct(value: WireValue | undefined, shape: StructShape, depth: number): JsonObject {
    if (depth > MAX_DEPTH) throw tooDeep();
    const object: JsonObject = {};
    const message = this.message(value);
    if (message.size === 0) return object;
    const inlined = new Map<WireValue | undefined, Message>();
    for (const { name, proto = [], shape: fieldShape } of shape.fields.values()) {
      let holder = message;
      for (const number of proto.slice(0, -1)) {
        const nested = last(holder, number);
        holder = inlined.get(nested) ?? this.message(nested);
        inlined.set(nested, holder);
      }
      const values = holder.get(proto.at(-1) ?? 0);
      if (values) object[name] = this.field(values, fieldShape, depth + 1);
    }
    return object;
  }

  private field(values: WireValue[], shape: Shape, depth: number): unknown {
    if (shape.type === 'list') {
      const packable = shape.items.type === 'int32' || shape.items.type === 'int64';
      const items = packable ? values.flatMap((value) => this.unpack(value)) : values;
      return items.map((item) => this.value(item, shape.items, depth));
    }
    if (shape.type !== 'map') return this.value(values.at(-1), shape, depth);
    const entries = values.map((value) => {
      const entry = this.message(value);
      return [text(last(entry, 1)), this.value(last(entry, 2), shape.values, depth)] as const;
    });
    this.tally.addKeys(entries.map(([key]) => key));
    return Object.fromEntries(entries);
  }

  private unpack(value: WireValue): bigint[] {
    if (typeof value === 'bigint') return [value];
    const reader = protobuf.Reader.create(value);
    const numbers: bigint[] = [];
    while (reader.pos < value.length) {
      if (++this.values > 2 * MAX_VALUES) throw tooManyValues();
      numbers.push(readVarint(reader));
    }
    return numbers;
  }

  private value(value: WireValue | undefined, shape: Shape, depth: number): unknown {
    switch (shape.type) {
      case 'struct':
        return this.struct(value, shape, depth);
      case 'string':
        return text(value);
      case 'bytes':
        return bytes(value).toString('base64');
      case 'boolean':
        return integer(value) !== 0n;
      case 'int32':
        return Number(integer(value, 32));
      case 'int64':
        return integer(value);
      case 'double':
        return bytes(value).readDoubleLE();
      default:
        return this.wrapped(this.message(value), shape, depth);
    }
  }

  /** The types that are a message on the wire but something simpler in JSON. */
  private wrapped(message: Message, shape: Shape, depth: number): unknown {
    const [first, second] = [last(message, 1), last(message, 2)];
    const schema = (value?: WireValue) => this.value(value, shapeNamed(JSON_SCHEMA_PROPS), depth);
    switch (shape.type) {
      case 'Time':
      case 'MicroTime':
        return timestamp(message);
      case 'Quantity':
        return text(first) || '0';
      case 'IntOrString':
        return integer(first) === 0n ? Number(integer(second, 32)) : text(last(message, 3));
      case 'StringList':
        return (message.get(1) ?? []).map(text);
      case 'JSONSchemaPropsOrArray':
        return message.get(2)?.map(schema) ?? schema(first);
      case 'JSONSchemaPropsOrBool':
        return second === undefined ? integer(first) !== 0n : schema(second);
      case 'JSONSchemaPropsOrStringArray':
        return message.get(2)?.map(text) ?? schema(first);
      default:
        return bytes(first).length === 0 ? undefined : this.embedded(text(first));
    }
  }

  private embedded(json: string): unknown {
    const { value } = parseJsonText(json);
    this.tally.add(value);
    return value;
  }
}
