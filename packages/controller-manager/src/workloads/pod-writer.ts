import { type Draft, isConflict, type KubeObject, messageOf, type Pod, Pods } from '@coracle/api';
import type { Client, EventRecorder } from '@coracle/client';
import { isNamespaceTerminating } from '../reconciling.ts';
import { slowStart } from './slow-start.ts';

/** Past this many in one turn, an Event for each pod would tell nobody anything and double the writes. */
const MAX_EVENTS = 25;

/** Creates and deletes an owner's pods during one turn, with the Events that `kubectl describe` shows. */
export function podWriter(client: Client, events: EventRecorder, owner: KubeObject) {
  let reported = 0;
  async function attempt(verb: 'Create' | 'Delete', name: string | undefined, request: Promise<unknown>) {
    try {
      if ((await request) && reported++ < MAX_EVENTS)
        events.normal(owner, `Successful${verb}`, `${verb}d pod: ${name}`);
    } catch (error) {
      if (!isNamespaceTerminating(error) && !isConflict(error)) {
        events.warning(
          owner,
          `Failed${verb}`,
          `Error ${verb === 'Create' ? 'creating' : 'deleting'}: ${messageOf(error)}`,
        );
      }
      throw error;
    }
  }
  return {
    create: (pods: readonly Draft<Pod>[]) =>
      slowStart(pods, (pod) => attempt('Create', pod.metadata?.name, client.create(Pods, pod))),
    delete: (pods: readonly Pod[]) =>
      slowStart(pods, ({ metadata }) => attempt('Delete', metadata.name, client.delete(Pods, metadata))),
  };
}
