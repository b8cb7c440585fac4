// From bytes to JSON data, on the thread that suits the work.
import { ApiError } from '@coracle/api';
import type { StructShape } from '../shape/shape.ts';
import type { Pace } from '../shape/steps.ts';
import { paced } from '../shape/steps.ts';
import { type Parsed, readJson } from './json.ts';
import { parseInPieces } from './json-pieces.ts';
import { decodeProtobuf } from './protobuf.ts';

export type DecodingJob =
  { format: 'yaml'; body: Uint8Array } | { format: 'protobuf'; body: Uint8Array; typeName: string };

/** The value comes back as JSON, which is the cheapest form to take in. */
export interface Decoded {
  json: string;
  duplicates: string[];
}

export interface ParseOptions {
  pace: Pace;
  /** Takes the bodies that would keep this thread for long. */
  onThread?: (job: DecodingJob) => Promise<Decoded>;
}

/** At worst, this much takes some tens of milliseconds. JSON is read in pieces, so it needs no such limit. */
const MAX_ON_MAIN_THREAD = { yaml: 8 * 1024, protobuf: 16 * 1024 };
const JSON_BYTES_PER_PROTOBUF_BYTE = 2;
/** YAML takes its time for each token, and every token has one of these beside it. A manifest has two in a line. */
const MAX_YAML_SIGNS = 1000;
const YAML_SIGNS = /[^\w ./]/g;

export async function parseYamlOrJson(body: Buffer, { pace, onThread }: ParseOptions): Promise<Parsed> {
  const text = body.toString();
  // Most bodies that are labelled as YAML are JSON, which is far cheaper to read.
  if (/^\s*\{\s*"/.test(text)) {
    try {
      return await paced(readJson(text), pace);
    } catch (error) {
      if (!(error instanceof ApiError && error.message.includes('not valid JSON'))) throw error;
    }
  }
  pace.expectLongWork();
  const isBrief = body.length <= MAX_ON_MAIN_THREAD.yaml && (text.match(YAML_SIGNS)?.length ?? 0) <= MAX_YAML_SIGNS;
  if (onThread && !isBrief) return takeIn(await onThread({ format: 'yaml', body }), pace);
  const { parseYamlText } = await import('./yaml.ts');
  await pace.giveWay();
  return parseYamlText(text);
}

export async function parseProtobuf(
  body: Buffer,
  shape: StructShape,
  { pace, onThread }: ParseOptions,
): Promise<Parsed> {
  if (onThread && body.length > MAX_ON_MAIN_THREAD.protobuf) {
    return takeIn(await onThread({ format: 'protobuf', body, typeName: shape.name }), pace);
  }
  pace.expectLongWork(body.length * JSON_BYTES_PER_PROTOBUF_BYTE);
  await pace.giveWay();
  return { value: decodeProtobuf(body, shape), duplicates: [] };
}

async function takeIn({ json, duplicates }: Decoded, pace: Pace): Promise<Parsed> {
  // The thread has checked the limits.
  return { value: await paced(parseInPieces(json), pace), duplicates };
}
