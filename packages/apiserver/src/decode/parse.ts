// From bytes to JSON data, on the thread that suits the work.
import { ApiError } from '@coracle/api';
import type { Pace } from '../pipeline/request.ts';
import { type Parsed, readJson } from './json.ts';
import { parseInPieces } from './json-pieces.ts';
import { decodeProtobuf } from './protobuf.ts';
import type { StructShape } from './shape.ts';
import { paced } from './steps.ts';
import type { Job } from './thread.ts';

/** At worst, this much takes some tens of milliseconds. JSON is read by the engine, and never takes much longer. */
const longestOnMainThread = { yaml: 8 * 1024, protobuf: 16 * 1024 };
/** YAML takes its time for each token, and every token has one of these beside it. A manifest has two in a line. */
const mostYamlSigns = 1000;
const yamlSigns = /[^\w ./]/g;

export async function parseYamlOrJson(body: Buffer, pace: Pace): Promise<Parsed> {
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
  const isBrief = body.length <= longestOnMainThread.yaml && (text.match(yamlSigns)?.length ?? 0) <= mostYamlSigns;
  if (!isBrief) return parseOnThread({ format: 'yaml', body }, pace);
  const { parseYamlText } = await import('./yaml.ts');
  await pace.giveWay();
  return parseYamlText(text);
}

export async function parseProtobuf(body: Buffer, shape: StructShape, pace: Pace): Promise<Parsed> {
  if (body.length > longestOnMainThread.protobuf) {
    return parseOnThread({ format: 'protobuf', body, typeName: shape.name }, pace);
  }
  await pace.giveWay();
  return { value: decodeProtobuf(body, shape), duplicates: [] };
}

async function parseOnThread(job: Job, pace: Pace): Promise<Parsed> {
  const { decodeOnThread } = await import('./thread.ts');
  const { json, duplicates } = await decodeOnThread(job, pace.user.username);
  // The thread has checked the limits.
  return { value: await paced(parseInPieces(json), pace), duplicates };
}
