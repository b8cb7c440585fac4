import { readdirSync, readFileSync, statSync } from 'node:fs';
import { Pods } from '@coracle/api';
import { type Client, pause } from '@coracle/client';
import { listProcesses } from '../../../packages/cluster/src/parts/supervisor/supervisor.ts';
import { TestCluster } from '../../support/cluster.ts';
import { until } from '../../support/waiting.ts';
import { requireIsolation } from '../inject/partitions.ts';
import { allEnded } from '../inject/plan.ts';
import { tolerate } from '../workloads/actor.ts';
import { podSpec } from '../workloads/rollouts.ts';
import { describeGrowth, levelsOff, type Series } from './growth.ts';

const SAMPLES = 200;
const namespace = 'default';
/** Events are live objects too, and by default they would pile up for an hour. */
const flags = { 'controller-manager': ['--event-ttl=1m'] };

/** Prints each process's figures by quarter of the run, and resolves to whether all of them level off. */
export async function churn(minutes: number): Promise<boolean> {
  requireIsolation();
  await using cluster = await TestCluster.start({ nodes: 1, images: ['busybox:1.36'], flags });
  const signal = AbortSignal.timeout(minutes * 60_000);
  const counts = { pods: 0, watches: 0 };
  const series = new Map<string, Series>();
  const pids = () => listProcesses(cluster.folder).map(({ pid }) => pid);
  const firstPids = pids();

  async function repeat(everyMs: number, step: () => unknown): Promise<void> {
    while (!signal.aborted) await Promise.all([step(), pause(everyMs, signal)]);
  }
  await allEnded([
    ...[1, 2, 3].map(() => repeat(3000, () => runPod(cluster.client, `churn-${++counts.pods}`))),
    ...[1, 2, 3].map(() => repeat(500, () => watchBriefly(cluster.client, ++counts.watches))),
    repeat((minutes * 60_000) / SAMPLES, () => {
      for (const [name, unit, value] of measure(cluster)) {
        const key = `${name} ${unit}`;
        series.set(key, { name, unit, samples: [...(series.get(key)?.samples ?? []), value] });
      }
    }),
  ]);

  console.log(`${counts.pods} pods and ${counts.watches} watches in ${minutes} minutes. Medians of each quarter:`);
  for (const each of series.values()) console.log(describeGrowth(each));
  const restarted = `${pids()}` !== `${firstPids}`;
  if (restarted) console.log('A process was restarted, which would hide its growth.');
  return !restarted && [...series.values()].every(levelsOff);
}

async function runPod(client: Client, name: string): Promise<void> {
  const metadata = { namespace, name };
  await until(() => client.apply(Pods, { metadata, spec: { ...podSpec, automountServiceAccountToken: true } }));
  await until(async () => (await client.get(Pods, metadata)).status.phase === 'Running');
  await until(() => client.delete(Pods, metadata).then(() => true));
  await until(async () => !(await client.find(Pods, metadata)));
}

/** Each has a selector of its own. The server ends one in two, and the client drops the other. */
async function watchBriefly(client: Client, serial: number): Promise<void> {
  const options = { namespace, fieldSelector: `metadata.name!=${serial}`, timeoutSeconds: 1 };
  try {
    for await (const _ of client.watch(Pods, options)) if (serial % 2 === 0) break;
  } catch (error) {
    tolerate(error);
  }
}

function* measure({ folder }: TestCluster): Iterable<[string, Series['unit'], number]> {
  for (const { name, pid } of listProcesses(folder)) {
    if (!pid) continue;
    const kibibytes = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    yield [`${name} memory`, 'MiB', kibibytes / 1024];
    yield [`${name} open files`, 'files', readdirSync(`/proc/${pid}/fd`).length];
  }
  yield ['etcd database', 'MiB', statSync(folder.path('etcd', 'etcd/member/snap/db')).size / 2 ** 20];
}
