import { ConfigMaps, isExpired, objectKey } from '@coracle/api';
import { type Client, pause } from '@coracle/client';
import { namespaces, type Watch } from '../history.ts';
import { type Actor, tolerate } from './actor.ts';

const namespace = namespaces.registers;

/** Follows the registers, breaking off after any event to resume on any server. Now and then it falls behind. */
export async function hopBetweenServers({ pinned, history, random, signal }: Actor): Promise<void> {
  let from: number | undefined;
  while (!signal.aborted) {
    const client = random.pick(pinned);
    from ??= await client
      .list(ConfigMaps, { namespace })
      .then((list) => Number(list.metadata.resourceVersion), tolerate);
    if (from !== undefined) {
      const watch = await watchFor(client, from, random.pick([1, 3, 10, 30, Infinity]));
      history.watches.push(watch);
      from = watch.expired ? undefined : (watch.events.at(-1)?.version ?? from);
    }
    await pause(random.between(1, 20) === 1 ? 2000 : 50, signal);
  }
}

async function watchFor(client: Client, from: number, mostEvents: number): Promise<Watch> {
  const watch: Watch = { server: client.connection.servers.join(), from, events: [], expired: false };
  // The server sends a bookmark shortly before a watch times out.
  const options = { namespace, resourceVersion: String(from), bookmarks: true, timeoutSeconds: 1, timeoutMs: 3000 };
  try {
    for await (const { type, object } of client.watch(ConfigMaps, options)) {
      const path = type === 'BOOKMARK' ? '' : objectKey(object.metadata);
      if (watch.events.push({ type, path, version: Number(object.metadata.resourceVersion) }) >= mostEvents) break;
    }
  } catch (error) {
    tolerate(error);
    watch.expired = isExpired(error);
  }
  return watch;
}
