import { type ApiError, memoize, notAcceptable } from '@coracle/api';
import type { ApiRequest } from './request.ts';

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

export type Format = 'json' | 'yaml';

export const FORMATS: readonly Format[] = ['json', 'yaml'];

/** Protobuf is not served. A Go client that asks for it reads whatever the answer's `Content-Type` names. */
export function formatOf({ type }: MediaRange): Format | undefined {
  if (type === 'application/yaml') return 'yaml';
  return /^(\*(\/\*)?|application\/(\*|json|vnd\.kubernetes\.protobuf))$/.test(type) ? 'json' : undefined;
}

export function preferredFormat(accept: string | undefined, offered = FORMATS): Format | undefined {
  if (!accept) return 'json';
  return parseAccept(accept)
    .map(formatOf)
    .find((format) => format && offered.includes(format));
}

export function noSuchFormat(offered: readonly Format[]): ApiError {
  return notAcceptable(
    `only the following media types are accepted: ${offered.map((name) => `application/${name}`).join(', ')}`,
  );
}

/** For an answer that has only one form. Throws a 406 unless the client takes one of the formats. */
export function chooseFormat(request: ApiRequest, offered = FORMATS): void {
  const format = preferredFormat(request.incoming.headers.accept, offered);
  if (!format) throw noSuchFormat(offered);
  request.answersInYaml = format === 'yaml';
}
