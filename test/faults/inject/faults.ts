import { ApiError, ConfigMaps, Leases, messageOf } from '@coracle/api';
import { pause } from '@coracle/client';
import { setNodePower } from '@coracle/cluster';
import { peerListener } from '../../../packages/cluster/src/parts/control-plane.ts';
import { initPid } from '../../../packages/cluster/src/parts/nodes/namespaces.ts';
import { sendSignal } from '../../../packages/cluster/src/system/processes.ts';
import type { TestCluster } from '../../support/cluster.ts';
import { eventually, until } from '../../support/waiting.ts';
import { isA, namespaces, now } from '../history.ts';
import type { Random } from '../random.ts';
import type { Ledger } from '../record/ledger.ts';
import { tolerate } from '../workloads/actor.ts';
import { nodeNames } from '../workloads/rollouts.ts';
import { fillDisk } from './disk.ts';
import { cut, type Heal, type Link, linksOf, unplugNode } from './partitions.ts';

export const ETCD_QUOTA_BYTES = 24 * 2 ** 20;
const BALLAST_BYTES = 900_000;

export interface Scene {
  cluster: TestCluster;
  ledger: Ledger;
  random: Random;
}

export interface Fault {
  /** The name of a process or a node. */
  aim(scene: Scene): string;
  inject(scene: Scene, target: string): Promise<Heal>;
  /** Past the timeouts that it is meant to trip. By default 6 s. */
  longestMs?: number;
}

const replicasOf = (kind: string) => [1, 2, 3].map((replica) => `${kind}/${replica}`);
const anyReplica = (kind: string) => (scene: Scene) => scene.random.pick(replicasOf(kind));
const anyNode = (prefix: string) => (scene: Scene) => prefix + scene.random.pick(nodeNames);

const leaderOf = (kind: string) => (scene: Scene) => {
  const lease = scene.ledger.commits.findLast(({ path }) => path === `kube-system/kube-${kind}`)?.object;
  const holder = isA(Leases, lease) ? lease.spec.holderIdentity : undefined;
  return `${kind}/${holder?.at(-1) ?? 1}`;
};

/** A process may be between two lives. */
const pidOf = ({ cluster }: Scene, name: string) => until(() => cluster.pid(name));
const portsOf = ({ cluster }: Scene, listeners: string[]) => listeners.map((name) => cluster.local.port(name));

/** One that has just restarted has none yet, and a fault must not pass by doing nothing. */
function openLinks(scene: Scene, name: string, listeners: string[]): Promise<Link[]> {
  return until(async () => {
    const links = await linksOf(await pidOf(scene, name), portsOf(scene, listeners));
    return links.length > 0 && links;
  });
}

async function kill(scene: Scene, name: string): Promise<Heal> {
  const pid = await pidOf(scene, name);
  sendSignal(pid, 'SIGKILL');
  return () => until(() => scene.cluster.pid(name) !== pid);
}

async function freeze(scene: Scene, name: string): Promise<Heal> {
  const pid = await pidOf(scene, name);
  sendSignal(pid, 'SIGSTOP');
  return async () => sendSignal(pid, 'SIGCONT');
}

const isolateFrom = (listeners: string[]) => async (scene: Scene, name: string) =>
  cut(await openLinks(scene, name, listeners), portsOf(scene, listeners));

const allButOneMember = (inject: Fault['inject']) => async (scene: Scene, survivor: string) => {
  const others = replicasOf('etcd').filter((name) => name !== survivor);
  const heals = await Promise.all(others.map((name) => inject(scene, name)));
  return () => Promise.all(heals.map((heal) => heal()));
};

/** The server sleeps while its watch is reset, and wakes to find that etcd has forgotten where it was. */
async function compactUnder(scene: Scene, name: string): Promise<Heal> {
  const links = await openLinks(scene, name, replicasOf('etcd'));
  const thaw = await freeze(scene, name);
  const mend = await cut(links, [], 'reject with tcp reset');
  const left = await scene.ledger.catchUp();
  return async () => {
    await until(async () => (await scene.ledger.catchUp()) > left + 2);
    await eventually(async () => scene.ledger.etcd.compact(await scene.ledger.catchUp()));
    await Promise.all([mend(), thaw()]);
  };
}

async function fillEtcd({ cluster: { client } }: Scene): Promise<Heal> {
  const namespace = namespaces.ballast;
  const ballast = { metadata: { namespace, generateName: 'ballast-' }, data: { weight: 'x'.repeat(BALLAST_BYTES) } };
  const isFull = (error: unknown) => error instanceof ApiError && error.message.includes('database space exceeded');
  for (let attempts = 0; ; attempts++) {
    if (attempts > (10 * ETCD_QUOTA_BYTES) / BALLAST_BYTES) throw new Error('etcd never reported that it is full');
    const failure = await client.create(ConfigMaps, ballast).then(
      () => undefined,
      (error) => error,
    );
    if (isFull(failure)) break;
    if (failure) await pause(tolerate(failure) ?? 100);
  }
  // Deleting is all that a user is told to do. The rest is the API server's job.
  return () => eventually(() => client.deleteCollection(ConfigMaps, { namespace }));
}

/** Kills it the moment that one of its next few writes shows in etcd, or after 3 s if it has nothing to do. */
async function killBetweenWrites(scene: Scene, name: string): Promise<Heal> {
  const { commits } = scene.ledger;
  const [known, writes, deadline] = [commits.length, scene.random.between(1, 8), now() + 3000];
  const written = () =>
    commits
      .slice(known)
      .filter(({ writer, path }) => writer.endsWith('controller-manager') && path.startsWith(namespaces.rollouts));
  while (written().length < writes && now() < deadline) await pause(1);
  return kill(scene, name);
}

/** Over HTTP/1.1 each watch has a connection, so holding back half of them makes the caches disagree. */
async function staleCaches(scene: Scene, name: string): Promise<Heal> {
  const links = await openLinks(scene, name, replicasOf('apiserver'));
  return cut(scene.random.shuffle(links).slice(0, Math.ceil(links.length / 2)));
}

async function partitionNode({ cluster }: Scene, name: string): Promise<Heal> {
  return unplugNode(await until(() => initPid(cluster.folder, name)));
}

/** The command fails if a process exits meanwhile, as one that lost its Lease to an earlier fault does. */
async function cutPower({ cluster }: Scene, name: string): Promise<Heal> {
  const turn = (power: 'on' | 'off') =>
    eventually(() =>
      setNodePower(cluster.folder, name, power).catch((error) => {
        console.error(`Turning ${name} ${power} failed: ${messageOf(error)}`);
        throw error;
      }),
    );
  await turn('off');
  return () => turn('on');
}

const killAndPause = (kind: string, aim: Fault['aim'], longestMs?: number): Record<string, Fault> => ({
  [`kill-${kind}`]: { aim, inject: kill, longestMs: 1000 },
  [`pause-${kind}`]: { aim, inject: freeze, longestMs },
});

const storageFaults: Record<string, Fault> = {
  ...killAndPause('etcd', anyReplica('etcd'), 8000),
  ...killAndPause('apiserver', anyReplica('apiserver'), 8000),
  'partition-etcd': { aim: anyReplica('etcd'), inject: isolateFrom(replicasOf('etcd').map(peerListener)) },
  'partition-apiserver': { aim: anyReplica('apiserver'), inject: isolateFrom(replicasOf('etcd')) },
  'pause-quorum': { aim: anyReplica('etcd'), inject: allButOneMember(freeze) },
  'kill-quorum': { aim: anyReplica('etcd'), inject: allButOneMember(kill), longestMs: 1000 },
  'compact-etcd': { aim: anyReplica('apiserver'), inject: compactUnder, longestMs: 1000 },
  'fill-etcd': { aim: () => 'etcd', inject: fillEtcd, longestMs: 3000 },
};

const workerFaults: Record<string, Fault> = {
  ...killAndPause('controller-manager', leaderOf('controller-manager'), 20_000),
  ...killAndPause('scheduler', leaderOf('scheduler'), 20_000),
  ...killAndPause('nodeagent', anyNode('nodeagent/')),
  ...killAndPause('containerd', anyNode('containerd/')),
  'kill-between-writes': { aim: leaderOf('controller-manager'), inject: killBetweenWrites, longestMs: 1000 },
  'stale-controller-manager': { aim: leaderOf('controller-manager'), inject: staleCaches },
  'stale-scheduler': { aim: leaderOf('scheduler'), inject: staleCaches, longestMs: 3000 },
  'partition-node': { aim: anyNode(''), inject: partitionNode, longestMs: 20_000 },
};

/** Powering a node waits for the whole cluster to be ready, and a full disk strikes every process at once. */
const loneFaults: Record<string, Fault> = {
  'cut-power': { aim: anyNode(''), inject: cutPower, longestMs: 3000 },
  'fill-disk': { aim: () => 'the data folder', inject: fillDisk, longestMs: 20_000 },
};

/** Acts follow one another. The lanes of an act run side by side, each with one fault at a time. */
export const acts = [[storageFaults, workerFaults], [loneFaults]];
export const storageFaultNames = Object.keys(storageFaults);
export const faultNames = acts.flat().flatMap(Object.keys);
