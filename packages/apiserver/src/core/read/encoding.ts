// Answers are made as JSON. On their way out they become YAML or protobuf, and are compressed, for the clients that ask.
import type { OutgoingHttpHeaders } from 'node:http';
import { pipeline, Transform, type Writable } from 'node:stream';
import { constants, createGzip } from 'node:zlib';
import { parseJson } from '@coracle/api';
import { encodeProtobuf, PROTOBUF_TYPE } from '@coracle/schema';
import { parseAccept } from '../request/accept.ts';
import type { ApiRequest } from '../request/request.ts';
import { LIST_END } from './presentation.ts';

/** As in Kubernetes. Below this, compressing costs more time than it saves. */
const MIN_GZIP_BYTES = 128 * 1024;
const MAX_YAML_ON_MAIN_THREAD = 16 * 1024;
const JSON_TYPE = 'application/json';

export interface AnswerHead {
  readonly status: number;
  readonly contentType: string;
  readonly headers?: OutgoingHttpHeaders | undefined;
  /** Left out for a list that is written in chunks. Each ends after an item, and the last is only `]}`. */
  readonly length?: number;
}

/** Sends an answer that is all there. What has no protobuf form stays JSON. */
export function sendWhole(request: ApiRequest, { status, contentType, headers }: AnswerHead, body: Buffer): void {
  const protobuf = request.answerFormat === 'protobuf' && contentType === JSON_TYPE ? encodeProtobuf(body) : undefined;
  const bytes = protobuf ?? body;
  const head = { status, contentType: protobuf ? PROTOBUF_TYPE : contentType, headers, length: bytes.length };
  beginAnswer(request, head).end(bytes);
}

/** Sends the headers, and gives the stream that takes the body. */
export function beginAnswer(request: ApiRequest, { status, contentType, headers, length }: AnswerHead): Writable {
  const { response, incoming } = request;
  const isYaml = request.answerFormat === 'yaml' && contentType.startsWith(JSON_TYPE);
  const isCompressed = (length ?? MIN_GZIP_BYTES) >= MIN_GZIP_BYTES && takesGzip(incoming.headers['accept-encoding']);
  if (!isYaml && !isCompressed) {
    const known = length === undefined ? undefined : { 'Content-Length': length };
    return response.writeHead(status, { 'Content-Type': contentType, ...known, ...headers });
  }
  response.writeHead(status, {
    'Content-Type': isYaml ? contentType.replace(JSON_TYPE, 'application/yaml') : contentType,
    ...headers,
    ...(isCompressed && { 'Content-Encoding': 'gzip', Vary: 'Accept, Accept-Encoding' }),
  });
  const gzip = () => createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 64 * 1024 });
  const first = isYaml ? yamlEncoder(request, length === undefined ? listChunks() : (whole) => whole) : gzip();
  // A failure breaks the connection, which is how a client learns that an answer is not whole.
  pipeline([first, ...(isYaml && isCompressed ? [gzip()] : []), response], () => {});
  return first;
}

const takesGzip = (header = '') => parseAccept(header).some(({ type }) => type === 'gzip');

function yamlEncoder(request: ApiRequest, asJson: (chunk: Buffer) => Buffer | undefined): Transform {
  return new Transform({
    transform(chunk: Buffer, _, done) {
      const json = asJson(chunk);
      if (json) toYaml(json, request).then((yaml) => done(null, yaml), done);
      else done();
    },
  });
}

/**
 * Makes whole JSON of each chunk: of the first a list, and of the others an array. The items come last in the YAML of
 * a list and are not indented, so the YAML of an array continues them.
 */
function listChunks(): (chunk: Buffer) => Buffer | undefined {
  let isFirst = true;
  return (chunk) => {
    if (chunk.equals(LIST_END)) return undefined;
    const pieces = isFirst ? [chunk, LIST_END] : [Buffer.from('['), chunk.subarray(','.length), Buffer.from(']')];
    isFirst = false;
    return Buffer.concat(pieces);
  };
}

async function toYaml(json: Buffer, request: ApiRequest): Promise<string> {
  if (json.length > MAX_YAML_ON_MAIN_THREAD)
    return (await import('../jobs/decoding.ts')).yamlOnThread(json, request.user.username);
  const { writeYaml } = await import('@coracle/api/yaml');
  request.expectLongWork();
  await request.giveWay();
  return writeYaml(parseJson(json.toString()));
}
