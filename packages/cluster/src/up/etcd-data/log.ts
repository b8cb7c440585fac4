// Reads etcd's write-ahead log: files of frames, each a length and then a protobuf record, padded to eight bytes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listIfPresent } from '../../system/files.ts';

const ENTRY_RECORD = 2;
const KEY_PREFIX = '/coracle/';

/** A message's fields by their numbers. The log has only integers and bytes. */
function fieldsOf(message: Buffer): Record<number, number | Buffer> {
  let offset = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = message.readUInt8(offset++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  const fields: Record<number, number | Buffer> = {};
  while (offset < message.length) {
    const [tag, value] = [varint(), varint()];
    const isBytes = tag % 8 === 2;
    fields[tag >> 3] = isBytes ? message.subarray(offset, offset + value) : value;
    if (isBytes) offset += value;
  }
  return fields;
}

function* recordsOf(file: Buffer): Generator<Buffer> {
  for (let offset = 0; offset + 8 <= file.length; ) {
    const length = file.readUInt32LE(offset);
    if (length === 0) return;
    yield file.subarray(offset + 8, offset + 8 + length);
    offset += 8 + Math.ceil(length / 8) * 8;
  }
}

function isWriteAfter(record: Buffer, appliedIndex: number): boolean {
  if (!record.includes(KEY_PREFIX)) return false;
  const { 1: type, 3: data } = fieldsOf(record);
  return type === ENTRY_RECORD && Buffer.isBuffer(data) && Number(fieldsOf(data)[3]) > appliedIndex;
}

/** Whether the log has a write of the API server's beyond this entry. One that cannot be read is taken to have. */
export function hasWritesAfter(logFolder: string, appliedIndex: number): boolean {
  try {
    for (const name of listIfPresent(logFolder).filter((file) => file.endsWith('.wal'))) {
      for (const record of recordsOf(readFileSync(join(logFolder, name))))
        if (isWriteAfter(record, appliedIndex)) return true;
    }
    return false;
  } catch (error) {
    if (error instanceof RangeError) return true;
    throw error;
  }
}
