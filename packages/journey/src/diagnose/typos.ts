import type { KubeObject } from '@coracle/api';
import { distance } from 'fastest-levenshtein';

/** `web-1` and `web-2` are as close as a typo, but are two things. */
export function isTypoOf(written: string, real: string): boolean {
  const withoutNumbers = (text: string) => text.replace(/\d+/g, '');
  const mostTypos = Math.min(2, Math.floor(real.length / 3));
  return distance(written, real) <= mostTypos && withoutNumbers(written) !== withoutNumbers(real);
}

/** The name of the only object whose name is a typo away. */
export function likelyMeant(name: string, objects: readonly KubeObject[]): string | undefined {
  const [meant, rival] = objects.map(({ metadata }) => metadata.name).filter((each) => isTypoOf(name, each));
  return rival ? undefined : meant;
}
