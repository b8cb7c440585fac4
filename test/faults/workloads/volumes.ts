// Each node has a keeper: a pod with a claim, into which it is asked to write one new file after another.
import { once } from 'node:events';
import { Pods, StatefulSets } from '@coracle/api';
import { type Client, pause } from '@coracle/client';
import type { TestCluster } from '../../support/cluster.ts';
import { until } from '../../support/waiting.ts';
import { type History, namespaces, now } from '../history.ts';
import { type Actor, tolerate } from './actor.ts';
import { nodeNames, podSpec } from './rollouts.ts';

const namespace = namespaces.rollouts;
const EXEC_MS = 8000;

const keeperOn = (node: string) => `keeper-${node}`;
const podOn = (node: string) => `${keeperOn(node)}-0`;
export const claimOn = (node: string) => `data-${podOn(node)}`;

export async function prepareKeepers(client: Client): Promise<void> {
  for (const node of nodeNames) {
    const labels = { name: keeperOn(node) };
    const containers = podSpec.containers.map((each) => ({
      ...each,
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
    }));
    const template = {
      metadata: { labels },
      spec: { ...podSpec, containers, nodeSelector: { 'kubernetes.io/hostname': node } },
    };
    const claim = { accessModes: ['ReadWriteOnce' as const], resources: { requests: { storage: '1Mi' } } };
    await client.apply(StatefulSets, {
      metadata: { namespace, name: keeperOn(node) },
      spec: {
        replicas: 1,
        selector: { matchLabels: labels },
        template,
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
      },
    });
  }
}

/** Resolves to what the script printed, or to nothing if there is no telling whether it ran. */
async function inKeeper(cluster: TestCluster, node: string, script: string): Promise<string | undefined> {
  const child = cluster.kubectl(namespace).start(['exec', podOn(node), '--', 'sh', '-c', script]);
  const timer = setTimeout(() => child.kill('SIGKILL'), EXEC_MS);
  child.stderr.resume();
  const [output, [code]] = await Promise.all([child.stdout.toArray(), once(child, 'exit')]);
  clearTimeout(timer);
  return code === 0 ? output.join('') : undefined;
}

async function writeFile(cluster: TestCluster, history: History, node: string): Promise<boolean> {
  const name = `file-${Math.round(now())}`;
  const isWritten = (await inKeeper(cluster, node, `echo ${name} > /data/${name} && echo done`)) === 'done\n';
  if (isWritten) history.files.push({ node, name, writtenBy: now() });
  return isWritten;
}

/** So that even the first fault finds something to lose. */
export async function writeFirstFiles(cluster: TestCluster, history: History): Promise<void> {
  await Promise.all(nodeNames.map((node) => until(() => writeFile(cluster, history, node))));
}

export async function keepFiles({ client, history, random, signal }: Actor, cluster: TestCluster): Promise<void> {
  while (!signal.aborted) {
    const node = random.pick(nodeNames);
    if (random.between(1, 6) > 1) await writeFile(cluster, history, node);
    else await client.delete(Pods, { namespace, name: podOn(node) }).catch(tolerate);
    await pause(random.between(500, 2000), signal);
  }
}

/** What the pods themselves find, which shows that each still gets the same folder. */
export async function readThroughKeepers(cluster: TestCluster, history: History): Promise<void> {
  for (const node of nodeNames) {
    const at = now();
    const listing = await until(() => inKeeper(cluster, node, 'cd /data; grep -r . .; echo end'));
    const files = Object.fromEntries([...listing.matchAll(/^\.\/(.*?):(.*)$/gm)].map(([, name, text]) => [name, text]));
    history.volumeReadings.push({ node, at, when: 'in the end, in its pod', files });
  }
}
