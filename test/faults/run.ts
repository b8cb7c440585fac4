// One seed: a new cluster, workloads under faults, and then time to settle.
import { setMaxListeners } from 'node:events';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, Namespaces } from '@coracle/api';
import { Client, pause } from '@coracle/client';
import { installationRoot, status } from '@coracle/cluster';
import { type ClusterOptions, TestCluster, usualEtcdTimeout } from '../support/cluster.ts';
import { eventually, until } from '../support/waiting.ts';
import { checkConverged, checkQuiet } from './checks/converged.ts';
import { violationsIn } from './checks/index.ts';
import { emptyHistory, type History, namespaces, now } from './history.ts';
import { ETCD_QUOTA_BYTES, faultNames, type Scene } from './inject/faults.ts';
import { requireIsolation } from './inject/partitions.ts';
import { allEnded, injectFaults, type PlanOptions } from './inject/plan.ts';
import { Random } from './random.ts';
import { Ledger } from './record/ledger.ts';
import { podProcesses, recordRuns } from './record/pod-processes.ts';
import { gapsIn } from './report.ts';
import type { Actor } from './workloads/actor.ts';
import { clearContests, holdContests, prepareContests } from './workloads/contests.ts';
import { perform, probeService, readEverywhere, registerNames, useRegisters } from './workloads/registers.ts';
import { nodeNames, prepareRollouts, rollOut } from './workloads/rollouts.ts';
import { keepFiles, prepareKeepers, readThroughKeepers, writeFirstFiles } from './workloads/volumes.ts';
import { hopBetweenServers } from './workloads/watchers.ts';

export interface RunOptions extends PlanOptions {
  /** How long nothing but leases must be written. */
  quietMs: number;
  /** How long the cluster gets to converge. */
  patienceMs: number;
  /** Leaves out the nodes, the schedulers, the rollouts and the volumes, which is much faster. */
  storageOnly?: boolean;
}

export const fullRun: RunOptions = { faults: faultNames, scale: 1, quietMs: 10_000, patienceMs: 120_000 };
export const shortRun: RunOptions = { ...fullRun, scale: 0.2, quietMs: 3000 };

export interface Result {
  history: History;
  /** Also holds whatever stopped the run itself. */
  violations: string[];
  /** Where the history and the logs of a failed run are. */
  evidence?: string;
}

/** Tight enough that a short fault fills etcd or evicts pods. */
function flagsFor(seed: number) {
  // Only with a connection for each watch can a fault hold back some of a process's caches and not the others.
  const protocol = `--http2=${seed % 2 === 0}`;
  return {
    apiserver: [usualEtcdTimeout],
    etcd: [`--quota-backend-bytes=${ETCD_QUOTA_BYTES}`],
    'controller-manager': ['--node-monitor-grace-period=10s', protocol],
    scheduler: [protocol],
    nodeagent: ['--node-status-update-frequency=2s', '--eviction-pressure-transition-period=2s'],
  };
}

export async function runSeed(seed: number, options: RunOptions): Promise<Result> {
  requireIsolation();
  const parts: ClusterOptions = options.storageOnly ? { without: ['scheduler'] } : { nodes: nodeNames.length };
  const cluster = await TestCluster.start({ ...parts, replicas: 3, images: ['busybox:1.36'], flags: flagsFor(seed) });
  const history = emptyHistory();
  const hasEveryFault = faultNames.every((name) => options.faults.includes(name));
  try {
    const violations = await record(cluster, history, new Random(seed), options).then(
      () => [...violationsIn(history), ...(hasEveryFault ? gapsIn(history) : [])],
      (error) => [`aborted: ${error instanceof Error ? error.stack : messageOf(error)}`],
    );
    return { history, violations, evidence: violations.length > 0 ? keepEvidence(cluster, history, seed) : undefined };
  } finally {
    await cluster.stop();
  }
}

async function record(cluster: TestCluster, history: History, random: Random, options: RunOptions): Promise<void> {
  const { connection } = cluster.client;
  const pinned = connection.servers.map((url) =>
    Client.fromConnection({ ...connection, servers: [url] }, { timeoutMs: 3000 }),
  );
  const recording = new AbortController();
  const scene = { cluster, random, ledger: new Ledger(cluster, history.commits, recording.signal) };
  const sampling = recordRuns(cluster, history.runs, recording.signal);
  try {
    await eventually(() => prepare(cluster.client));
    if (!options.storageOnly) {
      await eventually(() => prepareRollouts(cluster.client, random.fork('prepare')));
      await eventually(() => prepareKeepers(cluster.client));
      await writeFirstFiles(cluster, history);
    }
    await workUnderFaults(scene, pinned, history, options);
    await eventually(() => clearContests(cluster.client));
    await settle(scene, history, options);
    if (!options.storageOnly && checkConverged(history).length === 0) await readThroughKeepers(cluster, history);
    for (const server of pinned) {
      const read = (name: string) => perform(server, history, name, { verb: 'read' });
      for (const name of registerNames) await until(async () => ['done', 'absent'].includes((await read(name)).is));
    }
  } finally {
    recording.abort();
    await Promise.all([sampling, ...pinned.map((client) => client.close())]);
  }
}

async function prepare(client: Client): Promise<void> {
  for (const name of Object.values(namespaces)) await client.apply(Namespaces, { metadata: { name } });
  await prepareContests(client);
}

function workUnderFaults(scene: Scene, pinned: Client[], history: History, options: RunOptions): Promise<void> {
  const { client, local } = scene.cluster;
  const working = new AbortController();
  setMaxListeners(0, working.signal);
  const contests = (actor: Actor) => holdContests(actor, local.ranges.services);
  const workloads = [
    ...Array(4).fill(useRegisters),
    ...Array(3).fill(hopBetweenServers),
    readEverywhere,
    contests,
    probeService,
    ...(options.storageOnly ? [] : [rollOut, (actor: Actor) => keepFiles(actor, scene.cluster)]),
  ];
  return allEnded([
    ...workloads.map((work, index) =>
      work({ client, pinned, history, random: scene.random.fork(index), signal: working.signal }),
    ),
    injectFaults(scene, options, history).finally(() => working.abort()),
  ]);
}

/** Returns once the cluster has converged and been quiet, or patience has run out. The checks tell which. */
async function settle({ cluster, ledger }: Scene, history: History, { quietMs, patienceMs }: RunOptions) {
  const began = now();
  do {
    await pause(500);
    const unreadyProcesses = (await status(cluster.folder)).filter(({ ready }) => !ready).map(({ name }) => name);
    await ledger.catchUp();
    const runningPodUids = podProcesses(cluster).map(({ podUid }) => podUid);
    history.ending = { at: now(), quietSince: now() - quietMs, unreadyProcesses, runningPodUids };
  } while (checkQuiet(history).length + checkConverged(history).length > 0 && now() < began + patienceMs);
  // What the recorders add from now on was not there when the ending was judged.
  history.commits = [...history.commits];
}

function keepEvidence({ folder }: TestCluster, history: History, seed: number): string {
  const evidence = join(installationRoot(), '.cache/faults', `seed-${seed}`);
  rmSync(evidence, { recursive: true, force: true });
  mkdirSync(evidence, { recursive: true });
  cpSync(folder.path('logs'), join(evidence, 'logs'), { recursive: true });
  writeFileSync(join(evidence, 'history.json'), JSON.stringify({ timeOrigin: performance.timeOrigin, ...history }));
  return evidence;
}
