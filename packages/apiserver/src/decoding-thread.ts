// What the decoding thread runs: see core/jobs/decoding.ts.
import { parentPort } from 'node:worker_threads';
import { ApiError, parseJson, stringifyJson } from '@coracle/api';
import { writeYaml } from '@coracle/api/yaml';
import type { DecodingJob, Parsed } from '@coracle/schema';
import { decodeProtobuf, shapeNamed } from '@coracle/schema';
import { parseYamlText } from '@coracle/schema/yaml';
import type { Outcome, ThreadJob } from './core/jobs/decoding.ts';

function parse(job: DecodingJob): Parsed {
  const body = Buffer.from(job.body);
  if (job.format === 'yaml') return parseYamlText(body.toString());
  const shape = shapeNamed(job.typeName);
  if (shape.type !== 'struct') throw new Error(`${job.typeName} is not a message`);
  return { value: decodeProtobuf(body, shape), duplicates: [] };
}

function outcomeOf(job: ThreadJob): Outcome {
  if (job.format === 'answer') return { text: writeYaml(parseJson(Buffer.from(job.body).toString())), duplicates: [] };
  try {
    const { value, duplicates } = parse(job);
    return { text: stringifyJson(value), duplicates };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { refusal: { code: error.code, reason: error.reason, message: error.message } };
  }
}

parentPort?.on('message', (job: ThreadJob) => parentPort?.postMessage(outcomeOf(job)));
