// The rows of the list: a verdict on everything in a scope, and the reason if there can be none.
import { createHash } from 'node:crypto';
import { formatSelector, Namespaces } from '@coracle/api';
import { distance } from 'fastest-levenshtein';
import { progressOf } from '../../diagnose/progress.ts';
import { type Row, type RowChanges, stagesOf, stateOf } from '../protocol.ts';
import { ifUnlisted, type Round } from './mirror.ts';
import type { Stocktaker, Verdict } from './stock.ts';

export interface Board {
  /** A digest of the rows. */
  version: string;
  /** By `keyOf`. */
  entries: ReadonlyMap<string, Verdict & { row: Row; json: string }>;
  namespaces: string[];
  obstacle?: string;
  unseen: string[];
}

const MAX_MESSAGE = 300;
const MAX_LABELS = 500;

export function emptyBoard(obstacle: string, namespaces: string[] = []): Board {
  return { version: 'empty', entries: new Map(), namespaces, obstacle, unseen: [] };
}

export async function drawUpBoard(stocktaker: Stocktaker, source: Round, scope: string): Promise<Board> {
  if (!/^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)?$/.test(scope))
    return emptyBoard(`${JSON.stringify(scope)} cannot be the name of a namespace.`);
  const [listed, stock] = await Promise.all([
    source.list(Namespaces, '').catch(ifUnlisted),
    stocktaker.take(source, scope),
  ]);
  const known = listed?.map(({ metadata }) => metadata.name);
  const inUse = [...stock.verdicts.values()].map(({ diagnosis }) => diagnosis.namespace);
  const namespaces = [...new Set(known ?? inUse)].filter(Boolean).sort();
  if (scope && known && !known.includes(scope)) return emptyBoard(noSuchNamespace(scope, known), namespaces);
  if (stock.isForbidden) return emptyBoard(forbidden(scope), namespaces);

  const digest = createHash('sha1');
  const entries = new Map(
    [...stock.verdicts].map(([key, verdict]) => {
      const row = rowOf(verdict);
      const json = JSON.stringify(row);
      digest.update(json);
      return [key, { ...verdict, row, json }];
    }),
  );
  return { version: digest.digest('base64url'), entries, namespaces, unseen: stock.unseen };
}

function noSuchNamespace(name: string, known: readonly string[]): string {
  const alike = known.filter((each) => distance(each, name) <= 2).slice(0, 3);
  return `There is no namespace ${name}.${alike.length > 0 ? ` Did you mean ${alike.join(' or ')}?` : ''}`;
}

const forbidden = (scope: string) =>
  `You may not list workloads in ${scope ? `the namespace ${scope}` : 'all namespaces'}. If you may in another, name it in the field above or with -n.`;

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

function rowOf({ diagnosis, object }: Verdict): Row {
  const { subject, namespace, step, reason, message, healthy, stuck, steps, findings, unseen } = diagnosis;
  const cause = stuck ? findings[0]?.cause : undefined;
  const caveat = unseen.some((what) => what.includes('(not checked)')) ? 'as far as was checked' : '';
  const progress = object && progressOf(object);
  return {
    subject,
    namespace,
    state: stateOf(diagnosis),
    step,
    reason,
    message: healthy ? caveat : clip(object ? message : `A request was refused. ${message}`, MAX_MESSAGE),
    cause: cause && { summary: clip(cause.summary, MAX_MESSAGE), namespace: cause.isClusterWide ? '' : namespace },
    stages: stagesOf(steps).map(({ state }) => state),
    ready: progress && `${progress.ready}/${progress.wanted}`,
    labels: clip(formatSelector({ matchLabels: object?.metadata.labels }), MAX_LABELS),
  };
}

export function changesBetween(before: Board | undefined, { version, entries }: Board): RowChanges {
  return {
    version,
    isWhole: !before,
    changed: [...entries]
      .filter(([key, { json }]) => before?.entries.get(key)?.json !== json)
      .map(([, { row }]) => row),
    removed: [...(before?.entries.keys() ?? [])].filter((key) => !entries.has(key)),
  };
}
