import { Readable } from 'node:stream';
import { constants, inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { closingFrame, dataFrames, openingFrame, readFrames } from './spdy.ts';

const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

test('frames are read the same wherever the connection cuts them', async () => {
  const ping = hex('8003 0006 00 000004 00000002');
  const bytes = Buffer.concat([
    hex('8003 0002 00 000007 00000003 aabbcc'),
    ...dataFrames(3, Buffer.from('hello')),
    closingFrame(3),
    ping,
    hex('8003 0003 00 000008 00000003 00000005'),
    hex('8003 0007 00 000008 00000000 00000000'),
  ]);
  for (let size = 1; size <= bytes.length; size++) {
    const count = Math.ceil(bytes.length / size);
    const chunks = Array.from({ length: count }, (_, index) => bytes.subarray(index * size, (index + 1) * size));
    const [control, data] = [[], []];
    for await (const frame of readFrames(Readable.from(chunks))) (frame.type === 'data' ? data : control).push(frame);
    expect(control).toEqual([{ type: 'reply', stream: 3 }, { type: 'ping', bytes: ping }, { type: 'goodbye' }]);
    expect(data.map((frame) => (frame.stream === 3 ? frame.data : '?')).join('')).toBe('hello');
  }
});

test('the headers of all streams are one zlib stream', () => {
  const blocks = [openingFrame(1, { a: 'b' }), openingFrame(3, { c: 'd' })].map((frame) => frame.subarray(18));
  expect(inflateSync(Buffer.concat(blocks), { finishFlush: constants.Z_SYNC_FLUSH })).toEqual(
    hex('00000001 00000001 61 00000001 62 00000001 00000001 63 00000001 64'),
  );
});
