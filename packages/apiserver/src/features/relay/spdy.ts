// As much of SPDY/3.1 as a client of a container runtime needs: it opens a few streams, and data flows on them. The
// runtimes have no flow control, and the headers of their replies say nothing, so neither is read.
import { constants, deflateRawSync } from 'node:zlib';

export type Frame =
  | { type: 'data'; stream: number; data: Buffer }
  | { type: 'reply'; stream: number }
  | { type: 'ping'; bytes: Buffer }
  | { type: 'goodbye' };

const HEADER_BYTES = 8;
/** The high bit marks a control frame, and the rest is the version. */
const CONTROL = 0x8003;
const [SYN_STREAM, SYN_REPLY, PING, GOAWAY] = [1, 2, 6, 7];
const FIN = 1;
const MAX_DATA_BYTES = 2 ** 20;
/** The headers of all streams are one zlib stream. It need not use SPDY's dictionary. */
const ZLIB_START = Buffer.from([0x78, 0x01]);

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const frame = (firstWord: number, flags: number, payload: Buffer) =>
  Buffer.concat([uint32(firstWord), uint32(flags * 2 ** 24 + payload.length), payload]);

/** A client numbers its streams 1, 3, 5 and so on, and must open them in that order. */
export function openingFrame(stream: number, headers: Record<string, string>): Buffer {
  const texts = Object.entries(headers).flatMap((pair) => pair.map((text) => Buffer.from(text)));
  const block = Buffer.concat([uint32(texts.length / 2), ...texts.flatMap((text) => [uint32(text.length), text])]);
  const compressed = deflateRawSync(block, { finishFlush: constants.Z_SYNC_FLUSH });
  const noParentOrPriority = Buffer.alloc(6);
  const payload = [uint32(stream), noParentOrPriority, ...(stream === 1 ? [ZLIB_START] : []), compressed];
  return frame(CONTROL * 2 ** 16 + SYN_STREAM, 0, Buffer.concat(payload));
}

export function* dataFrames(stream: number, data: Buffer): Generator<Buffer> {
  for (let at = 0; at < data.length; at += MAX_DATA_BYTES)
    yield frame(stream, 0, data.subarray(at, at + MAX_DATA_BYTES));
}

/** Nothing more will be sent on the stream. */
export const closingFrame = (stream: number) => frame(stream, FIN, Buffer.alloc(0));

/** Data comes as it arrives, so a long frame is given in parts. Control frames of other types are passed over. */
export async function* readFrames(connection: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  let unread: Buffer = Buffer.alloc(0);
  /** What is still to come of the last frame. Stream 0 is nobody's. */
  let rest = { stream: 0, length: 0 };
  for await (const chunk of connection) {
    unread = unread.length > 0 ? Buffer.concat([unread, chunk]) : chunk;
    while (unread.length >= (rest.length > 0 ? 1 : HEADER_BYTES)) {
      if (rest.length > 0) {
        const data = unread.subarray(0, rest.length);
        unread = unread.subarray(data.length);
        rest.length -= data.length;
        if (rest.stream) yield { type: 'data', stream: rest.stream, data };
        continue;
      }
      const isControl = unread.readUInt16BE(0) === CONTROL;
      const length = unread.readUIntBE(5, 3);
      // What a control frame is about is in its first word.
      const start = unread.subarray(0, HEADER_BYTES + 4);
      if (isControl && start.length < HEADER_BYTES + Math.min(length, 4)) break;
      rest = { stream: isControl ? 0 : unread.readUInt32BE(0), length };
      unread = unread.subarray(HEADER_BYTES);
      if (isControl && length >= 4) yield* controlFrame(start);
    }
  }
}

function controlFrame(start: Buffer): Frame[] {
  const type = start.readUInt16BE(2);
  if (type === SYN_REPLY) return [{ type: 'reply', stream: start.readUInt32BE(HEADER_BYTES) }];
  if (type === PING) return [{ type: 'ping', bytes: start }];
  return type === GOAWAY ? [{ type: 'goodbye' }] : [];
}
