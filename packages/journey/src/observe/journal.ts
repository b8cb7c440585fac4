import {
  ApiError,
  JOURNAL_API_VERSION,
  type ObjectHistory,
  type Placement,
  type Pod,
  type RefusedRequest,
  type Trace,
} from '@coracle/api';
import { type Client, collectionPath, objectPath } from '@coracle/client';
import { qualifiedName, type Subject } from '../subject.ts';

const journal = (plural: string, namespace: string) => ({
  apiVersion: JOURNAL_API_VERSION,
  kind: '',
  plural,
  namespaced: namespace !== '',
});

/** Another Kubernetes has no journal, and tells most users only that they may not read it. */
function ifAbsent(error: unknown): undefined {
  if (error instanceof ApiError && [403, 404].includes(error.code)) return undefined;
  throw error;
}

export async function fetchRefusals(client: Client, namespace: string): Promise<RefusedRequest[] | undefined> {
  const path = collectionPath(journal('refusals', namespace), namespace);
  return (await client.request<{ items: RefusedRequest[] }>('GET', path).catch(ifAbsent))?.items;
}

export async function fetchAllRefusals(client: Client): Promise<RefusedRequest[] | undefined> {
  const [path, query] = [collectionPath(journal('refusals', ''), ''), { allNamespaces: true }];
  return (await client.request<{ items: RefusedRequest[] }>('GET', path, { query }).catch(ifAbsent))?.items;
}

export function fetchPlacement(client: Client, { metadata: { namespace, uid } }: Pod): Promise<Placement | undefined> {
  const path = objectPath(journal('placements', namespace), { namespace, name: uid });
  return client.request<Placement>('GET', path).catch(ifAbsent);
}

/** Without `change`, that of the latest change that somebody asked for. */
export const fetchTrace = (client: Client, subject: Subject, change?: string): Promise<Trace> =>
  fetchAbout(client, 'traces', subject, change === undefined ? {} : { change });

export const fetchHistory = (client: Client, subject: Subject): Promise<ObjectHistory> =>
  fetchAbout(client, 'histories', subject, {});

async function fetchAbout<T>(client: Client, plural: string, subject: Subject, query: { change?: string }): Promise<T> {
  const path = objectPath(journal(plural, subject.namespace), subject);
  try {
    return await client.request<T>('GET', path, { query: { resource: qualifiedName(subject.resource), ...query } });
  } catch (error) {
    if (!(error instanceof ApiError) || error.code !== 404) throw error;
    throw new Error(
      `this cluster does not serve ${JOURNAL_API_VERSION}, so it has no ${plural}; coracle why works without`,
    );
  }
}
