import { randomUUID } from 'node:crypto';
import { ApiError, type ConfigMap, ConfigMaps, isAlreadyExists, isConflict, isNotFound } from '@coracle/api';
import { type Client, ConnectionError, pause } from '@coracle/client';
import { type History, namespaces, now, type Outcome, type Request } from '../history.ts';
import type { Random } from '../random.ts';
import { type Actor, tolerate } from './actor.ts';

const namespace = namespaces.registers;
export const registerNames = ['a', 'b', 'c', 'd', 'e', 'f'];

/** Reads and writes several registers at once on one server, so that writes come to share transactions. */
export async function useRegisters({ client, pinned, history, random, signal }: Actor): Promise<void> {
  const versions = new Map<string, number>();
  function choose(name: string): Request {
    const [value, expected] = [randomUUID(), versions.get(name)];
    const verb = random.pick([
      'read',
      'read',
      'read',
      'patch',
      'patch',
      'patch',
      'update',
      'update',
      'delete',
    ] as const);
    if (verb === 'read') return { verb };
    if (expected === undefined) return { verb: 'create', value };
    return verb === 'patch' ? { verb, value } : verb === 'update' ? { verb, value, expected } : { verb, expected };
  }
  while (!signal.aborted) {
    const server = random.pick([client, ...pinned]);
    const names = random.shuffle(registerNames).slice(0, random.between(1, 4));
    await Promise.all(
      names.map(async (name) => {
        const outcome = await perform(server, history, name, choose(name));
        if (outcome.is === 'done' && outcome.version) versions.set(name, outcome.version);
        else if (outcome.is === 'done' || outcome.is === 'absent') versions.delete(name);
      }),
    );
    await pause(random.between(0, 200), signal);
  }
}

/** Writers get stuck on a server that is cut off. These readers do not, if it wrongly answers from its cache. */
export async function readEverywhere({ pinned, history, random, signal }: Actor): Promise<void> {
  async function keepReading(server: Client, own: Random): Promise<void> {
    while (!signal.aborted) {
      await perform(server, history, own.pick(registerNames), { verb: 'read' });
      await pause(100, signal);
    }
  }
  await Promise.all(pinned.map((server, index) => keepReading(server, random.fork(index))));
}

export async function perform(client: Client, history: History, name: string, request: Request): Promise<Outcome> {
  const began = now();
  const outcome = await send(client, name, request).then(outcomeOfAnswer, outcomeOfError);
  history.operations.push({ path: `${namespace}/${name}`, request, outcome, began, ended: now() });
  return outcome;
}

function send(client: Client, name: string, request: Request): Promise<ConfigMap | boolean> {
  const resourceVersion = 'expected' in request ? String(request.expected) : undefined;
  const metadata = { namespace, name, resourceVersion };
  switch (request.verb) {
    case 'read':
      return client.get(ConfigMaps, metadata);
    case 'create':
      return client.create(ConfigMaps, { metadata, data: { value: request.value } });
    case 'update':
      return client.update(ConfigMaps, { metadata, data: { value: request.value } });
    case 'patch':
      // With the copy, a second application changes the object again, and so shows.
      return client.patch(ConfigMaps, metadata, [
        { op: 'copy', from: '/data/value', path: '/data/previous' },
        { op: 'replace', path: '/data/value', value: request.value },
      ]);
    case 'delete':
      return client.delete(ConfigMaps, metadata, { preconditions: { resourceVersion } });
  }
}

function outcomeOfAnswer(answer: ConfigMap | boolean): Outcome {
  if (typeof answer === 'boolean') return { is: answer ? 'done' : 'absent' };
  return { is: 'done', version: Number(answer.metadata.resourceVersion), value: answer.data?.value };
}

/** The table in docs/reliability.md, taken at its word. */
function outcomeOfError(error: unknown): Outcome {
  tolerate(error);
  if (isNotFound(error)) return { is: 'absent' };
  if (isAlreadyExists(error)) return { is: 'exists' };
  if (isConflict(error)) return { is: 'conflict' };
  const isRefusal = error instanceof ApiError && (error.code < 500 || error.code === 503);
  return { is: isRefusal || (error instanceof ConnectionError && !error.sent) ? 'failed' : 'unknown' };
}

/** Writes without a break, with the client's default timeouts, to show how long each fault denies service. */
export async function probeService({ client, history, signal }: Actor): Promise<void> {
  while (!signal.aborted) {
    const probe = { metadata: { namespace: 'default', name: 'probe' }, data: { value: randomUUID() } };
    if (await client.apply(ConfigMaps, probe).catch(tolerate)) history.served.push(now());
    await pause(100, signal);
  }
}
