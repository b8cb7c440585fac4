// What the decoding thread runs: see thread.ts.
import { parentPort } from 'node:worker_threads';
import { ApiError, stringifyJson } from '@coracle/api';
import type { DecodingJob, Parsed } from '@coracle/schema';
import { decodeProtobuf, shapeNamed } from '@coracle/schema';
import { parseYamlText } from '@coracle/schema/yaml';
import type { Outcome } from './core/jobs/decoding.ts';

function parse(job: DecodingJob): Parsed {
  const body = Buffer.from(job.body);
  if (job.format === 'yaml') return parseYamlText(body.toString());
  const shape = shapeNamed(job.typeName);
  if (shape.type !== 'struct') throw new Error(`${job.typeName} is not a message`);
  return { value: decodeProtobuf(body, shape), duplicates: [] };
}

function outcomeOf(job: DecodingJob): Outcome {
  try {
    const { value, duplicates } = parse(job);
    return { json: stringifyJson(value), duplicates };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { refusal: { code: error.code, reason: error.reason, message: error.message } };
  }
}

parentPort?.on('message', (job: DecodingJob) => parentPort?.postMessage(outcomeOf(job)));
