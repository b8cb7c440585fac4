import { ApiError } from '@coracle/api';
import type { Client } from '@coracle/client';
import { distance } from 'fastest-levenshtein';
import { command } from '../diagnosis.ts';
import { labelOf, type Subject } from '../subject.ts';
import { fetchTrace } from './journal.ts';

const MAX_LOOKED_AT = 500;
const MAX_TYPOS = 2;

/** For a subject that does not exist: that it was deleted, or what may have been meant, as far as the reader may see. */
export async function explainAbsence(client: Client, subject: Subject, hasJournal: boolean): Promise<string> {
  const { resource, namespace, name } = subject;
  const label = labelOf(resource.kind, name);
  const absent = `there is no ${label}${namespace && ` in the namespace ${namespace}`}`;
  const { changes = [] } = hasJournal ? await fetchTrace(client, subject) : {};
  const last = changes.findLast((change) => change.kind === resource.kind && change.name === name);
  if (last) {
    const trace = command('coracle', 'trace', label, ...(namespace ? ['-n', namespace] : []));
    return `${absent}: it went ${Math.max(0, Math.round((Date.now() - last.time) / 1000))} s ago. To see how: ${trace}`;
  }
  const journalSays = hasJournal
    ? 'no request for it was refused lately'
    : 'this cluster shows no journal of refused requests';
  return `${absent}, and ${journalSays}${await didYouMean(client, subject)}`;
}

async function didYouMean(client: Client, { resource, namespace, name }: Subject): Promise<string> {
  const list = (options: { namespace?: string; fieldSelector?: string }) =>
    client.list(resource, { ...options, limit: MAX_LOOKED_AT }).then(
      ({ items }) => items.map(({ metadata }) => metadata),
      (error) => (error instanceof ApiError ? [] : Promise.reject(error)),
    );
  const [elsewhere, beside] = await Promise.all([
    list({ fieldSelector: `metadata.name=${name}` }),
    list({ namespace }),
  ]);
  const alike = beside
    .filter(
      (each) => each.name.startsWith(`${name}-`) || distance(each.name, name) <= Math.min(MAX_TYPOS, name.length / 2),
    )
    .map((each) => labelOf(resource.kind, each.name));
  const guesses = [...elsewhere.map((each) => `-n ${each.namespace}`), ...alike].slice(0, 3);
  return guesses.length > 0 ? `. Did you mean ${guesses.join(' or ')}?` : '';
}
