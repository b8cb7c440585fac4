import { Events, type KubeObject, type Resource, Secrets, splitApiVersion } from '@coracle/api';
import { writeYaml } from '@coracle/api/yaml';
import { type Client, discover } from '@coracle/client';
import { printable } from '../terminal.ts';
import type { Output } from './output.ts';

const PAGE = 200;
const MAX_OBJECTS = 20_000;
const MAX_BYTES = 50e6;

/** Throws if there are more than the limit, but only after it has given that many. */
export async function* everyObject<T extends KubeObject>(client: Client, resource: Resource<T>): AsyncGenerator<T> {
  let next: string | undefined;
  for (let count = 0; count < MAX_OBJECTS; count += PAGE) {
    const { items, metadata } = await client.list(resource, { limit: PAGE, continue: next });
    yield* items;
    next = metadata?.continue;
    if (!next) return;
  }
  throw new Error(`there are more than ${MAX_OBJECTS}`);
}

export async function learnSecrets(client: Client, { redactor }: Output): Promise<void> {
  // A release of Helm's is compressed, so that no log would show it as it is stored.
  for await (const { type, data } of everyObject(client, Secrets))
    if (type !== 'helm.sh/release.v1') redactor.learn(data);
}

async function dumpKind(client: Client, resource: Resource, output: Output): Promise<void> {
  const name = [resource.plural, splitApiVersion(resource.apiVersion).group].filter(Boolean).join('.');
  let text = '';
  await output.attempt(`some or all ${name}`, async () => {
    for await (const object of everyObject(client, resource)) {
      if (text.length > MAX_BYTES) throw new Error(`they take more than ${MAX_BYTES / 1e6} MB`);
      text += `---\n${writeYaml(output.redactor.object(object))}`;
    }
  });
  if (text) await output.attempt(name, () => output.writeRedacted(['objects', `${name}.yaml`], text));
}

/** Every kind that is stored. What cannot be watched is computed on demand, as metrics are. */
export async function dumpObjects(client: Client, output: Output): Promise<void> {
  const { resources, failed } = await discover(client);
  for (const [apiVersion, error] of failed) output.lacks(`the kinds of ${apiVersion}`, error);
  const stored = resources.filter(
    ({ preferred, verbs, apiVersion }) =>
      preferred && verbs.includes('list') && verbs.includes('watch') && !apiVersion.startsWith('events.k8s.io/'),
  );
  for (const resource of stored) await dumpKind(client, resource, output);
}

export async function dumpEvents(client: Client, output: Output): Promise<void> {
  const rows: string[][] = [];
  await output.attempt('some or all Events', async () => {
    for await (const event of everyObject(client, Events)) {
      const { metadata, involvedObject: about, type = '', reason = '', count = 1, message = '' } = event;
      const time = event.lastTimestamp ?? event.eventTime ?? metadata.creationTimestamp;
      const subject = `${about?.kind?.toLowerCase()}/${about?.name}`;
      const said = output.redactor.text(message).replaceAll('\n', ' ');
      rows.push([time, metadata.namespace ?? '', subject, type, reason, `${count}`, said].map(printable));
    }
  });
  const lines = rows.map((row) => row.join('  ')).sort();
  output.write(
    ['events.txt'],
    `${['LAST SEEN  NAMESPACE  OBJECT  TYPE  REASON  COUNT  MESSAGE', ...lines].join('\n')}\n`,
  );
}
