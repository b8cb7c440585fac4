import type { Fight, ObjectHistory, Writer } from '@coracle/api';
import type { Client } from '@coracle/client';
import { fetchHistory } from '../observe/journal.ts';
import { resolveSubject } from '../subject.ts';
import { nothingRemembered, shortWriter } from './trace.ts';

/** The changes of one object that the API server remembers, oldest first. */
export async function history(client: Client, target: string, namespace: string): Promise<ObjectHistory> {
  const subject = await resolveSubject(client, target, namespace);
  const found = await fetchHistory(client, subject);
  if (found.changes.length === 0) throw await nothingRemembered(client, subject);
  return found;
}

/** `alice (kubectl-edit)`. A component's program is left out, since its name says as much. */
export function describeWriter({ writer, manager }: Writer): string {
  const name = shortWriter(writer);
  return manager && !/^system:(kube-|node:|apiserver$)/.test(writer) ? `${name} (${manager})` : name;
}

export function describeFight({ path, writers, undone }: Fight): string {
  const what = path ? `over ${path}` : 'by deleting and creating it';
  return `${writers.map(describeWriter).join(' and ')} keep undoing each other ${what}: ${undone} times.`;
}
