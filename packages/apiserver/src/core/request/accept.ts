import { type ApiError, memoize, notAcceptable } from '@coracle/api';
import { PROTOBUF_TYPE } from '@coracle/schema';
import type { ApiRequest, Format } from './request.ts';

export interface MediaRange {
  readonly type: string;
  readonly parameters: ReadonlyMap<string, string>;
}

/** Ranges of a header, and parameters of a range. Later ones are ignored. */
const MAX_PARTS = 32;

/** The ranges of an `Accept` header, the most wanted first. */
export const parseAccept = memoize(parse, 200);

function parse(header: string): readonly MediaRange[] {
  const quality = ({ parameters }: MediaRange) => Number(parameters.get('q') ?? 1) || 0;
  return header
    .split(',', MAX_PARTS)
    .map((range): MediaRange => {
      const [type = '', ...parameters] = range.split(';', MAX_PARTS).map((part) => part.trim());
      return { type: type.toLowerCase(), parameters: new Map(parameters.map(splitParameter)) };
    })
    .filter((range) => quality(range) > 0)
    .sort((a, b) => quality(b) - quality(a) || Number(a.type.includes('*')) - Number(b.type.includes('*')));
}

function splitParameter(text: string): [string, string] {
  const [name = '', value = ''] = text.split('=');
  return [name, value];
}

export const FORMATS: readonly Format[] = ['json', 'yaml', 'protobuf'];
export const TEXT_FORMATS: readonly Format[] = ['json', 'yaml'];

/** Where there is no protobuf, who asks for it gets JSON: a Go client reads whatever the `Content-Type` names. */
export function formatOf({ type }: MediaRange, offered: readonly Format[]): Format | undefined {
  if (type === PROTOBUF_TYPE) return offered.includes('protobuf') ? 'protobuf' : 'json';
  if (type === 'application/yaml') return offered.includes('yaml') ? 'yaml' : undefined;
  return /^(\*(\/\*)?|application\/(\*|json))$/.test(type) ? 'json' : undefined;
}

export function preferredFormat(accept: string | undefined, offered = FORMATS): Format | undefined {
  if (!accept) return 'json';
  return parseAccept(accept)
    .map((range) => formatOf(range, offered))
    .find((format) => format);
}

export function noSuchFormat(offered: readonly Format[]): ApiError {
  const types = offered.map((name) => (name === 'protobuf' ? PROTOBUF_TYPE : `application/${name}`));
  return notAcceptable(`only the following media types are accepted: ${types.join(', ')}`);
}

/** For an answer that has only one form. Throws a 406 unless the client takes one of the formats. */
export function chooseFormat(request: ApiRequest, offered = FORMATS): void {
  const format = preferredFormat(request.incoming.headers.accept, offered);
  if (!format) throw noSuchFormat(offered);
  request.answerFormat = format;
}
