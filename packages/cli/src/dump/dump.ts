// A dump is taken when something is broken. So each part is tried by itself, and one that fails is listed as missing.
import { stripVTControlCharacters } from 'node:util';
import { Client } from '@coracle/client';
import {
  type DataFolder,
  inspectStorage,
  logFile,
  loggedComponents,
  requireConfig,
  secretsInEtcd,
  status,
} from '@coracle/cluster';
import { survey } from '@coracle/journey';
import { aimed } from '../explain/aim.ts';
import { formatSurvey } from '../explain/diagnosis.ts';
import { dumpEvents, dumpObjects, learnSecrets } from './objects.ts';
import { Output } from './output.ts';
import { PodLogs, SILENCE_MS } from './pod-logs.ts';
import { tailOfFiles } from './tail.ts';

const asJson = ({ redactor }: Output, value: unknown) => `${JSON.stringify(redactor.data(value), null, 2)}\n`;

/** Returns a client if the API server answers and has given every Secret. */
async function connect(folder: DataFolder, output: Output, signal: AbortSignal): Promise<Client> {
  const client = await Client.fromKubeconfig({
    kubeconfig: folder.kubeconfig,
    name: 'coracle',
    signal,
    timeoutMs: SILENCE_MS,
    // A dump lists the deprecated kinds too, on purpose.
    onWarning: () => {},
  });
  try {
    await learnSecrets(client, output);
    return client;
  } catch (error) {
    await client.close();
    throw error;
  }
}

async function learnFromEtcd(folder: DataFolder, { redactor }: Output): Promise<true> {
  for (const data of await (await secretsInEtcd()).storedSecrets(folder)) redactor.learn(data);
  return true;
}

async function dumpComponents(folder: DataFolder, output: Output): Promise<void> {
  for (const name of loggedComponents(folder)) {
    const file = logFile(folder, name);
    await output.attempt(`the log of ${name}`, async () =>
      output.write(['components', `${name.replace('/', '.')}.log`], await tailOfFiles([`${file}.old`, file])),
    );
  }
}

async function dumpStatus(folder: DataFolder, output: Output): Promise<void> {
  const components = await output.attempt('the state of the processes', () => status(folder));
  const storage = await output.attempt('the state of the disk', () => inspectStorage(folder));
  const settings = folder.isJoined ? undefined : await output.attempt('the settings', () => requireConfig(folder));
  output.writeRedacted(
    ['status.json'],
    asJson(output, { time: new Date().toISOString(), components, ...storage, settings }),
  );
}

async function dumpWhy({ contextName, kubeconfig }: DataFolder, client: Client, output: Output): Promise<void> {
  const target = { origin: { context: contextName, file: kubeconfig }, kubeconfig };
  const found = aimed(await survey(client, { namespace: '' }), target);
  output.write(['why.txt'], `${stripVTControlCharacters(formatSurvey(found))}\n`);
}

export async function dump(folder: DataFolder, path: string, timeoutMs: number): Promise<Output> {
  if (!folder.holdsCluster() && !folder.isJoined) requireConfig(folder);
  const output = new Output(path);
  const deadline = new AbortController();
  setTimeout(() => deadline.abort(new Error('the time that --timeout gives was up')), timeoutMs).unref();

  // Nothing is written before the Secrets are known, since their values are to be kept out of all of it.
  const client = await output.attempt('objects, Events and why', () => connect(folder, output, deadline.signal));
  const knowsSecrets =
    client ??
    (await output.attempt("pods' logs, which cannot be checked for Secrets' values", () =>
      learnFromEtcd(folder, output),
    ));
  await output.attempt("components' logs", () => dumpComponents(folder, output));

  const podLogs = new PodLogs(output);
  await Promise.all([
    output.attempt('status.json', () => dumpStatus(folder, output)),
    client && output.attempt('why.txt', () => dumpWhy(folder, client, output)),
    client && output.attempt('events.txt', () => dumpEvents(client, output)),
    client && output.attempt('objects', () => dumpObjects(client, output)),
    client && output.attempt("pods' logs from the API", () => podLogs.fetch(client)),
  ]);
  await client?.close();
  if (knowsSecrets) await podLogs.readFromDisks(folder);
  output.finish();
  return output;
}
