const VARINT = 0;
const FIXED_64 = 1;
const DELIMITED = 2;

/** Enough for a tag and any number. */
const FIELD_BYTES = 16;
/** Up to this many bytes, a loop copies faster than a call into the engine. */
const SHORT_BYTES = 48;

/**
 * Writes protobuf's wire format straight into one buffer. protobufjs's own writer makes an object for every value,
 * and so needs them parsed first.
 */
export class WireWriter {
  #bytes: Buffer;
  #length = 0;

  /** It moves to a larger buffer when this one is full. */
  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  /** What was written, as a view of the buffer. */
  get written(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  /** Begins a field whose length is not known yet. `close` takes the result. */
  open(number: number): number {
    this.#tag(number, DELIMITED);
    return ++this.#length;
  }

  /** One byte was left for the length. If it needs more, the content moves up. */
  close(start: number): void {
    const length = this.#length - start;
    if (length >= 0x80) {
      this.#reserve(FIELD_BYTES);
      this.#bytes.copyWithin(start + sizeOfVarint(length) - 1, start, this.#length);
    }
    this.#length = start - 1;
    this.#varint(length);
    this.#length += length;
  }

  /** Begins a field whose `length` bytes the caller adds. */
  announce(number: number, length: number): void {
    this.#tag(number, DELIMITED);
    this.#varint(length);
  }

  raw(source: Buffer, start = 0, end = source.length): void {
    this.#reserve(end - start);
    const bytes = this.#bytes;
    let length = this.#length;
    if (end - start > SHORT_BYTES) length += source.copy(bytes, length, start, end);
    else for (let at = start; at < end; at++) bytes[length++] = source[at] ?? 0;
    this.#length = length;
  }

  bytes(number: number, source: Buffer, start = 0, end = source.length): void {
    this.announce(number, end - start);
    this.raw(source, start, end);
  }

  text(number: number, value: string): void {
    const length = Buffer.byteLength(value);
    this.announce(number, length);
    this.#reserve(length);
    this.#length += this.#bytes.write(value, this.#length);
  }

  /** A negative one takes ten bytes, even in a field of 32 bits. */
  integer(number: number, value: number | bigint): void {
    this.#tag(number, VARINT);
    const isBig = typeof value === 'bigint';
    let low = isBig ? Number(BigInt.asUintN(32, value)) : value >>> 0;
    let high = (isBig ? Number(value >> 32n) : Math.floor(value / 2 ** 32)) >>> 0;
    for (; high > 0; high >>>= 7) {
      this.#bytes[this.#length++] = (low & 0x7f) | 0x80;
      low = ((low >>> 7) | (high << 25)) >>> 0;
    }
    this.#varint(low);
  }

  double(number: number, value: number): void {
    this.#tag(number, FIXED_64);
    this.#length = this.#bytes.writeDoubleLE(value, this.#length);
  }

  #tag(number: number, wireType: number): void {
    this.#reserve(FIELD_BYTES);
    this.#varint((number << 3) | wireType);
  }

  #varint(value: number): void {
    let rest = value;
    for (; rest >= 0x80; rest >>>= 7) this.#bytes[this.#length++] = (rest & 0x7f) | 0x80;
    this.#bytes[this.#length++] = rest;
  }

  #reserve(more: number): void {
    if (this.#length + more <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafe(2 * (this.#length + more));
    this.#bytes.copy(larger, 0, 0, this.#length);
    this.#bytes = larger;
  }
}

function sizeOfVarint(value: number): number {
  return Math.ceil((32 - Math.clz32(value)) / 7);
}
