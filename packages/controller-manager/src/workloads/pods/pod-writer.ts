import { ApiError, type Draft, isConflict, type KubeObject, messageOf, type Pod, Pods } from '@coracle/api';
import { type Client, ConnectionError, type EventRecorder } from '@coracle/client';
import { isNamespaceTerminating } from '../../framework/reconciling.ts';
import { slowStart } from './slow-start.ts';

/** Past this many in one turn, an Event for each pod would tell nobody anything and double the writes. */
const MAX_EVENTS = 25;

/** Creates and deletes an owner's pods during one turn, with the Events that `kubectl describe` shows. */
export function podWriter(client: Client, events: EventRecorder, owner: KubeObject) {
  let reported = 0;
  async function attempt(verb: 'Create' | 'Delete', name: string | undefined, request: Promise<unknown>) {
    try {
      if ((await request) && reported++ < MAX_EVENTS)
        events.normal(owner, `Successful${verb}`, describeWrite(owner, verb, name));
    } catch (error) {
      if (!isNamespaceTerminating(error) && !isConflict(error)) {
        events.warning(owner, `Failed${verb}`, describeWrite(owner, verb, name, messageOf(error)));
      }
      throw error;
    }
  }
  return {
    /** For a turn that would create pods, and has no room for any. It ends as if a quota had refused them. */
    refuseBacklog(): never {
      const error = new Error('too many of its pods are waiting for a node: more are created as those start');
      events.warning(owner, 'FailedCreate', `Error creating: ${error.message}`);
      throw error;
    },
    create: (pods: readonly Draft<Pod>[]) =>
      slowStart(pods, (pod) => attempt('Create', pod.metadata?.name, create(client, pod))),
    delete: (pods: readonly Pod[]) =>
      slowStart(pods, ({ metadata }) => attempt('Delete', metadata.name, client.delete(Pods, metadata))),
  };
}

/** A refusal leaves out the random end of the pod's name, so that its repeats are counted as one Event. */
async function create(client: Client, pod: Draft<Pod>): Promise<Pod> {
  try {
    return await createOrRepeat(client.with({ omitManagedFields: true }), pod);
  } catch (error) {
    const { name, generateName } = pod.metadata ?? {};
    const isRandom = name && generateName && !pod.metadata?.labels?.['statefulset.kubernetes.io/pod-name'];
    if (isRandom && error instanceof ApiError) error.message = error.message.replaceAll(name, generateName);
    throw error;
  }
}

/**
 * A create that went unanswered may be carried out much later, as by a frozen API server that wakes up. Repeating it
 * takes the pod's name, so that the late one is refused. A replacement under another name would be one pod too many.
 */
async function createOrRepeat(client: Client, pod: Draft<Pod>): Promise<Pod> {
  try {
    return await client.create(Pods, pod);
  } catch (error) {
    const mayStillHappen =
      error instanceof ApiError ? error.code === 504 : error instanceof ConnectionError && error.sent;
    if (!mayStillHappen || !pod.metadata?.name) throw error;
    return client.create(Pods, pod).catch(() => Promise.reject(error));
  }
}

/** StatefulSets have a wording of their own in Kubernetes. */
function describeWrite(owner: KubeObject, verb: 'Create' | 'Delete', name: string | undefined, error?: string): string {
  if (owner.kind === 'StatefulSet') {
    return `${verb.toLowerCase()} Pod ${name} in StatefulSet ${owner.metadata.name} ${error ? `failed error: ${error}` : 'successful'}`;
  }
  return error ? `Error ${verb === 'Create' ? 'creating' : 'deleting'}: ${error}` : `${verb}d pod: ${name}`;
}
