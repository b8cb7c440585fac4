import { memoize } from '@coracle/api';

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
    .sort((a, b) => quality(b) - quality(a));
}

function splitParameter(text: string): [string, string] {
  const [name = '', value = ''] = text.split('=');
  return [name, value];
}
