import {
  type ControllerRevision,
  ControllerRevisions,
  compareInt64,
  controllerOf,
  type Int64,
  isAlreadyExists,
  isDeleting,
  matchesSelector,
  type Pod,
} from '@coracle/api';
import type { Informer, Turn } from '@coracle/client';
import type { Context } from '../../framework/context.ts';
import { writeStatus } from '../../framework/reconciling.ts';
import { ownership } from './ownership.ts';
import { expiredHistory, holdsTemplate, newRevision, revisionOfPod, type Versioned } from './revisions.ts';

export interface History {
  /** The revision of the owner's present template. */
  readonly latest: ControllerRevision;
  readonly all: readonly ControllerRevision[];
}

const successor = (revision: Int64) =>
  typeof revision === 'number' && revision < Number.MAX_SAFE_INTEGER ? revision + 1 : BigInt(revision) + 1n;

/** Keeps the ControllerRevisions of StatefulSets or of DaemonSets. */
export function historyKeeper<T extends Versioned>({ informers }: Context, owners: Informer<T>) {
  const { triggers, claim } = ownership(owners, informers.of(ControllerRevisions), (owner, revision) =>
    matchesSelector(owner.spec.selector, revision.metadata.labels),
  );

  /** Gives undefined when it had to write, which brings another turn. */
  async function record(owner: T, pods: readonly Pod[], turn: Turn): Promise<History | undefined> {
    const all = (await claim(owner, turn.client))?.sort((a, b) => compareInt64(a.revision, b.revision));
    if (!all || isDeleting(owner)) return undefined;
    const latest = all.findLast((revision) => holdsTemplate(revision, owner.spec.template));
    const next = successor(all.at(-1)?.revision ?? 0);
    if (!latest) await create(owner, next, turn);
    else if (latest !== all.at(-1)) await turn.client.update(ControllerRevisions, { ...latest, revision: next });
    else {
      const current = 'currentRevision' in owner.status ? owner.status.currentRevision : undefined;
      const inUse = new Set([latest.metadata.name, current, ...pods.map(revisionOfPod)]);
      for (const { metadata } of expiredHistory(owner, all, inUse))
        await turn.client.delete(ControllerRevisions, metadata);
      return { latest, all };
    }
    return undefined;
  }

  async function create(owner: T, number: Int64, turn: Turn): Promise<void> {
    const draft = newRevision(owner, number);
    try {
      await turn.client.create(ControllerRevisions, draft);
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
      const namesake = await turn.client.get(ControllerRevisions, draft.metadata);
      if (controllerOf(namesake)?.uid === owner.metadata.uid && holdsTemplate(namesake, owner.spec.template))
        throw error;
      await writeStatus(turn, owners, owner, {
        ...owner.status,
        collisionCount: (owner.status.collisionCount ?? 0) + 1,
      });
    }
  }
  return { triggers, record };
}
