import { ApiError } from '@coracle/api';
import type { Client } from '@coracle/client';
import { distance } from 'fastest-levenshtein';
import { labelOf, type Subject } from '../subject.ts';

const mostLookedAt = 500;
const mostTypos = 2;

/** For a subject that does not exist, a question naming what may have been meant, as far as the reader may list it. */
export async function didYouMean(client: Client, { resource, namespace, name }: Subject): Promise<string> {
  const list = (options: { namespace?: string; fieldSelector?: string }) =>
    client.list(resource, { ...options, limit: mostLookedAt }).then(
      ({ items }) => items.map(({ metadata }) => metadata),
      (error) => (error instanceof ApiError ? [] : Promise.reject(error)),
    );
  const [elsewhere, beside] = await Promise.all([
    list({ fieldSelector: `metadata.name=${name}` }),
    list({ namespace }),
  ]);
  const alike = beside
    .filter(
      (each) => each.name.startsWith(`${name}-`) || distance(each.name, name) <= Math.min(mostTypos, name.length / 2),
    )
    .map((each) => labelOf(resource.kind, each.name));
  const guesses = [...elsewhere.map((each) => `-n ${each.namespace}`), ...alike].slice(0, 3);
  return guesses.length > 0 ? `. Did you mean ${guesses.join(' or ')}?` : '';
}
