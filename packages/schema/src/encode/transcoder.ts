// Turns JSON into protobuf in one pass over its bytes, and builds no object on the way. So a 64-bit integer stays exact,
// and free-form JSON, such as a manager's fields, is only copied.
import { endOfValue } from '@coracle/api';
import { JSON_SCHEMA_PROPS } from '../shape/normalize.ts';
import { type Shape, type StructShape, shapeNamed } from '../shape/shape.ts';
import type { WireWriter } from './wire-writer.ts';

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const [OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = [0x7b, 0x7d, 0x5b, 0x5d];
/** The first letters of `null` and `true`. */
const [NULL, TRUE] = [0x6e, 0x74];
/** Any integer with no more digits fits a `number`. */
const SAFE_DIGITS = 15;
const STRING: Shape = { type: 'string' };

interface WireField {
  readonly key: Buffer;
  readonly number: number;
  /** The numbers of the messages around it that JSON inlines, outermost first. */
  readonly within: readonly number[];
  readonly shape: Shape;
}

/** A type's fields, by the length of their names. */
type FieldIndex = readonly (WireField[] | undefined)[];

const indexes = new Map<StructShape, FieldIndex>();

function indexOf(shape: StructShape): FieldIndex {
  const known = indexes.get(shape);
  if (known) return known;
  const index: WireField[][] = [];
  for (const field of shape.fields.values()) {
    const number = field.proto?.at(-1);
    if (number === undefined) continue;
    const key = Buffer.from(field.name);
    const within = field.proto?.slice(0, -1) ?? [];
    index[key.length] = [...(index[key.length] ?? []), { key, number, within, shape: field.shape }];
  }
  indexes.set(shape, index);
  return index;
}

/** Reads JSON that Coracle wrote, which is valid and has no white space. Each method moves past what it has read. */
export class Transcoder {
  readonly #json: Buffer;
  readonly #out: WireWriter;
  #at = 0;

  constructor(json: Buffer, out: WireWriter) {
    this.#json = json;
    this.#out = out;
  }

  /** Exactly the fields that JSON has are written, so Go leaves the same pointers nil. */
  message(number: number, shape: StructShape): void {
    const out = this.#out;
    const index = indexOf(shape);
    const start = out.open(number);
    let inlined: { number: number; start: number }[] | undefined;
    for (let more = this.#enter(OPEN_BRACE, CLOSE_BRACE); more; more = this.#next()) {
      const field = this.#key(index);
      if (!field || this.#json[this.#at] === NULL) {
        this.#skip();
        continue;
      }
      if (inlined || field.within.length > 0) {
        inlined ??= [];
        this.#moveWithin(inlined, field.within);
      }
      this.#value(field.number, field.shape);
    }
    if (inlined) this.#moveWithin(inlined, []);
    out.close(start);
  }

  /** Closes and opens inlined messages until just the wanted ones are open. */
  #moveWithin(open: { number: number; start: number }[], wanted: readonly number[]): void {
    let shared = 0;
    while (shared < open.length && open[shared]?.number === wanted[shared]) shared++;
    for (const { start } of open.splice(shared).reverse()) this.#out.close(start);
    for (const number of wanted.slice(shared)) open.push({ number, start: this.#out.open(number) });
  }

  #value(number: number, shape: Shape): void {
    const out = this.#out;
    switch (shape.type) {
      case 'string':
        this.#string(number);
        break;
      case 'struct':
        this.message(number, shape);
        break;
      case 'list':
        this.#list(number, shape.items);
        break;
      case 'map':
        this.#map(number, shape.values);
        break;
      case 'boolean':
        out.integer(number, this.#boolean());
        break;
      case 'int32':
      case 'int64':
        out.integer(number, this.#integer());
        break;
      case 'double':
        out.double(number, Number(this.#token()));
        break;
      case 'bytes':
        out.bytes(number, Buffer.from(this.#text(), 'base64'));
        break;
      default: {
        const start = out.open(number);
        // A null in a list or a map is an empty message, which Go reads as the zero value.
        if (this.#json[this.#at] === NULL) this.#skip();
        else this.#wrapped(shape);
        out.close(start);
      }
    }
  }

  /** The fields of the types that are a message on the wire but something simpler in JSON. */
  #wrapped({ type }: Shape): void {
    const out = this.#out;
    const start = this.#at;
    const first = this.#json[start];
    switch (type) {
      case 'Time':
      case 'MicroTime':
        this.#time(type);
        break;
      case 'Quantity':
        if (first === QUOTE) this.#string(1);
        else out.bytes(1, this.#json, start, this.#skip());
        break;
      case 'IntOrString':
        out.integer(1, first === QUOTE ? 1 : 0);
        if (first === QUOTE) this.#string(3);
        else out.integer(2, this.#integer());
        break;
      case 'StringList':
        this.#list(1, STRING);
        break;
      case 'JSONSchemaPropsOrBool':
        out.integer(1, first === OPEN_BRACE ? 1 : this.#boolean());
        if (first === OPEN_BRACE) this.#value(2, shapeNamed(JSON_SCHEMA_PROPS));
        break;
      case 'JSONSchemaPropsOrArray':
      case 'JSONSchemaPropsOrStringArray':
        if (first === OPEN_BRACE) this.#value(1, shapeNamed(JSON_SCHEMA_PROPS));
        else this.#list(2, type === 'JSONSchemaPropsOrArray' ? shapeNamed(JSON_SCHEMA_PROPS) : STRING);
        break;
      default:
        out.bytes(1, this.#json, start, this.#skip());
    }
  }

  #list(number: number, items: Shape): void {
    for (let more = this.#enter(OPEN_BRACKET, CLOSE_BRACKET); more; more = this.#next()) this.#value(number, items);
  }

  #map(number: number, values: Shape): void {
    for (let more = this.#enter(OPEN_BRACE, CLOSE_BRACE); more; more = this.#next()) {
      const start = this.#out.open(number);
      this.#string(1);
      this.#at++;
      this.#value(2, values);
      this.#out.close(start);
    }
  }

  /** The seconds are written even if they are 0, since an empty message means no time at all. */
  #time(precision: 'Time' | 'MicroTime'): void {
    const text = this.#text();
    this.#out.integer(1, Math.floor(Date.parse(text) / 1000));
    const fraction = precision === 'MicroTime' && /\.(\d{1,6})/.exec(text)?.[1];
    if (fraction) this.#out.integer(2, Number(fraction.padEnd(9, '0')));
  }

  #string(number: number): void {
    const json = this.#json;
    this.#expect(QUOTE);
    const start = this.#at + 1;
    let end = start;
    while (end < json.length && json[end] !== QUOTE && json[end] !== BACKSLASH) end++;
    if (json[end] === QUOTE) {
      this.#out.bytes(number, json, start, end);
      this.#at = end + 1;
    } else this.#out.text(number, this.#text());
  }

  #text(): string {
    this.#expect(QUOTE);
    const token = this.#token();
    return token.includes('\\') ? JSON.parse(token) : token.slice(1, -1);
  }

  #integer(): number | bigint {
    const digits = this.#token();
    return digits.length > SAFE_DIGITS ? BigInt(digits) : Number(digits);
  }

  #boolean(): number {
    const value = this.#json[this.#at] === TRUE ? 1 : 0;
    this.#skip();
    return value;
  }

  /** Reads a key and its colon. */
  #key(index: FieldIndex): WireField | undefined {
    const json = this.#json;
    const start = this.#at + 1;
    const length = this.#skip() - 1 - start;
    this.#at++;
    for (const field of index[length] ?? []) {
      let same = 0;
      while (same < length && json[start + same] === field.key[same]) same++;
      if (same === length) return field;
    }
    return undefined;
  }

  /** Steps into an object or an array, and says whether it holds anything. */
  #enter(opening: number, closing: number): boolean {
    this.#expect(opening);
    if (this.#json[++this.#at] !== closing) return true;
    this.#at++;
    return false;
  }

  /** Steps over a comma, or out of the object or array. */
  #next(): boolean {
    return this.#json[this.#at++] === COMMA;
  }

  #token(): string {
    return this.#json.toString('utf8', this.#at, this.#skip());
  }

  #skip(): number {
    this.#at = endOfValue(this.#json, this.#at);
    return this.#at;
  }

  #expect(byte: number): void {
    if (this.#json[this.#at] === byte) return;
    throw new Error(`an object does not fit its type: its JSON lacks a ${String.fromCharCode(byte)} at ${this.#at}`);
  }
}
