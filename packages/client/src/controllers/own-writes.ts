// An informer lags behind the API server. A controller that has just created a pod could look again, not find it, and
// create a second. So a key's next turn waits until the informers have seen what its last turn wrote.
// Upstream's controllers count the events that they expect instead: see ControllerExpectations in pkg/controller.
import { ApiError, type KubeObject, messageOf, objectKey } from '@coracle/api';
import { ConnectionError } from '../http/transport.ts';
import { causeOf, type Write } from '../rest/requests.ts';
import { backoff, pause } from '../waiting.ts';
import type { Environment } from './environment.ts';

/**
 * Resolves once the shared informers reflect these writes, to the versions that were written. Informers
 * with a selector are not waited for, since they may never see the write.
 */
export async function awaitOwnWrites(writes: readonly Write[], environment: Environment): Promise<Set<string>> {
  const written = new Set<string>();
  await Promise.all(
    writes.map(async (write) => {
      const { resource, name } = write;
      const selections = [{}, { metadataOnly: true }, ...(name.namespace ? [{ namespace: name.namespace }] : [])];
      const informers = selections.flatMap((selection) => environment.informers.existing(resource, selection) ?? []);
      if (informers.length === 0) return;

      const key = objectKey(name);
      const held = informers.map((informer) => informer.uidOf(key));
      const state = await stateAfter(write, environment);
      if (state === 'unchanged') return;
      if (state !== 'gone') written.add(causeOf(state));
      await Promise.all(
        informers.map((each, i) => (state === 'gone' ? each.forgets(key, held[i]) : each.reflects(state))),
      );
    }),
  );
  return written;
}

async function stateAfter(write: Write, environment: Environment): Promise<KubeObject | 'gone' | 'unchanged'> {
  try {
    const answer = await write.outcome;
    if (answer.kind !== 'Status') return answer;
    // The uid in the cache may be a namesake's by now, which will never be forgotten.
    const deleted = (answer as { details?: { uid?: string } }).details?.uid;
    const held = environment.informers.existing(write.resource)?.uidOf(objectKey(write.name));
    return deleted && held && deleted !== held ? 'unchanged' : 'gone';
  } catch (error) {
    const refused = error instanceof ApiError ? error.code < 500 : error instanceof ConnectionError && !error.sent;
    return refused || !write.name.name ? 'unchanged' : lookUp(write, environment);
  }
}

/** A write that was not answered may have been carried out, and only the server can say. */
async function lookUp({ resource, name }: Write, { client, log, signal }: Environment) {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      return (await client.find(resource, name, { signal })) ?? 'gone';
    } catch (error) {
      if (error instanceof ApiError && error.code < 500) break;
      log.debug({ object: objectKey(name), error: messageOf(error) }, 'cannot learn the outcome of a write yet');
      await pause(backoff(failures, 50, 2000), signal);
    }
  }
  return 'unchanged';
}
