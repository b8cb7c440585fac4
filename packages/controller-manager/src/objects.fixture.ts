import { randomUUID } from 'node:crypto';
import { type Draft, isPlainObject, type KubeObject, type Node, type Pod, timestamp } from '@coracle/api';

export const START = Date.parse('2026-01-01T00:00:00Z');
export const after = (seconds: number): number => START + seconds * 1000;
export const timeAfter = (seconds: number): string => timestamp(after(seconds));

export function merged<T>(base: T, changes: Draft<T>): T {
  if (!isPlainObject(base) || !isPlainObject(changes)) return changes as T;
  const changed = Object.entries(changes).map(([name, value]) => [name, merged(base[name], value)]);
  return { ...base, ...Object.fromEntries(changed) };
}

/** An object as an API server would have stored it. */
export function stored<T extends KubeObject>(kind: string, name: string, ...drafts: Draft<T>[]): T {
  const metadata = {
    name,
    namespace: 'default',
    uid: randomUUID(),
    resourceVersion: '1',
    generation: 1,
    creationTimestamp: timeAfter(0),
  };
  return drafts.reduce<T>(merged, { apiVersion: 'v1', kind, metadata, spec: {}, status: {} } as unknown as T);
}

export const template = (image = 'one') => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'main', image }] },
});

export const pod = (name: string, ...drafts: Draft<Pod>[]): Pod =>
  stored<Pod>('Pod', name, template(), { status: { phase: 'Pending' } }, ...drafts);
export const ready: Draft<Pod> = {
  status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: timeAfter(0) }] },
};
export const terminating: Draft<Pod> = {
  metadata: { deletionTimestamp: timeAfter(30), deletionGracePeriodSeconds: 30 },
};

export const node = (name: string, readiness = 'True', ...drafts: Draft<Node>[]): Node =>
  stored<Node>('Node', name, { status: { conditions: [{ type: 'Ready', status: readiness }] } }, ...drafts);

export const names = (objects: readonly { metadata?: { name?: string } }[]) =>
  objects.map(({ metadata }) => metadata?.name);
