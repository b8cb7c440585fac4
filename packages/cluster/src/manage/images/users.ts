// Which pods and workloads use a loaded image.
import {
  type Container,
  type DaemonSet,
  type Deployment,
  fullImageName,
  isDeleting,
  matchesSelector,
  type Pod,
  type PodSpec,
  type StatefulSet,
} from '@coracle/api';
import { requireConfig } from '../../parts/folder/config.ts';
import type { DataFolder } from '../../parts/folder/data-folder.ts';
import { ImageStore, type StoredImage } from '../../parts/images/store.ts';
import { LocalCluster } from '../../parts/local-cluster.ts';
import { startTimeoutMs } from '../../parts/supervisor/start-timeout.ts';
import { listProcesses } from '../../parts/supervisor/supervisor.ts';
import { ClusterError } from '../../system/cluster-error.ts';
import { nodesOf } from './with-store.ts';

const WORKLOAD_KINDS = ['deployment', 'statefulset', 'daemonset'] as const;

type Workload = Deployment | StatefulSet | DaemonSet;

export interface ObjectName {
  kind: string;
  namespace: string;
  name: string;
}

/** What a load means for the workloads. */
export interface Aftermath {
  restarted: (ObjectName & { /** Why its pods stay as they are for now. */ obstacle?: string })[];
  /** The pods that run an earlier build of `image`, and that no restart will replace. */
  outdated: (ObjectName & { image: string })[];
}

async function request<T>(cluster: LocalCluster, path: string, patch?: object): Promise<T | undefined> {
  const { status, body } = await cluster.askApi(path, patch ? 'PATCH' : 'GET', patch, startTimeoutMs());
  if (status === 404) return undefined;
  if (status !== 200) throw new ClusterError(`The API server answers ${status} to ${path}: ${body}`);
  return JSON.parse(body);
}

const list = async <T>(cluster: LocalCluster, path: string) =>
  (await request<{ items: T[] }>(cluster, path))?.items ?? [];

/** Those that may yet start a container. The name '' stands for no node yet. */
async function livePods(cluster: LocalCluster, nodes: readonly string[]): Promise<Pod[]> {
  const lists = nodes.map((node) => list<Pod>(cluster, `/api/v1/pods?fieldSelector=spec.nodeName%3D${node}`));
  const hasEnded = ({ status }: Pod) => status.phase === 'Succeeded' || status.phase === 'Failed';
  return (await Promise.all(lists)).flat().filter((pod) => !isDeleting(pod) && !hasEnded(pod));
}

function containersUsing({ containers, initContainers = [] }: PodSpec, name: string): Container[] {
  return [...initContainers, ...containers].filter(({ image = '' }) => fullImageName(image) === name);
}

export async function podsUsing(folder: DataFolder, name: string): Promise<string[]> {
  const pods = await livePods(new LocalCluster(folder, requireConfig(folder)), ['', ...nodesOf(folder)]);
  const users = pods.filter(({ spec }) => containersUsing(spec, name).length > 0);
  return users.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
}

/** containerd reports a loaded image by its id, and a pulled one by the digest of its manifest. */
export function runsEarlierBuild({ spec, status }: Pod, { name, build }: StoredImage): boolean {
  const users = new Set(containersUsing(spec, name).map((container) => container.name));
  const isPresent = (id: string) => id === build.config.digest || id.endsWith(`@${build.manifest.digest}`);
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])].some(
    (container) => users.has(container.name) && container.state?.running && !isPresent(container.imageID),
  );
}

export function obstacleOf({ spec }: Workload, users: readonly Container[]): string | undefined {
  if ('paused' in spec && spec.paused) return 'it is paused';
  const strategy = 'updateStrategy' in spec ? spec.updateStrategy : undefined;
  if (strategy?.type === 'OnDelete') return 'its update strategy is OnDelete';
  if (strategy?.rollingUpdate && 'partition' in strategy.rollingUpdate && strategy.rollingUpdate.partition)
    return 'its partition holds some pods back';
  if (users.some(({ imagePullPolicy }) => imagePullPolicy === 'Always'))
    return 'its imagePullPolicy is Always, so it asks a registry and ignores what was loaded';
  return undefined;
}

/** As `kubectl rollout restart`, but to the millisecond, so that two loads in one second both count. */
async function restartUsers(cluster: LocalCluster, names: readonly string[]) {
  const annotations = { 'kubectl.kubernetes.io/restartedAt': new Date().toISOString() };
  const restarted = [];
  for (const kind of WORKLOAD_KINDS) {
    for (const workload of await list<Workload>(cluster, `/apis/apps/v1/${kind}s`)) {
      const users = names.flatMap((name) => containersUsing(workload.spec.template.spec, name));
      if (users.length === 0 || isDeleting(workload)) continue;
      const { namespace = '', name } = workload.metadata;
      const path = `/apis/apps/v1/namespaces/${namespace}/${kind}s/${name}`;
      if (!(await request(cluster, path, { spec: { template: { metadata: { annotations } } } }))) continue;
      restarted.push({
        kind,
        namespace,
        name,
        obstacle: obstacleOf(workload, users),
        selector: workload.spec.selector,
      });
    }
  }
  return restarted;
}

/** Rolls the workloads that use the names if `restart`, and finds the pods that go on with an earlier build. */
export async function followLoad(folder: DataFolder, names: readonly string[], restart: boolean): Promise<Aftermath> {
  // The containers of a stopped cluster all start anew.
  if (folder.isJoined || listProcesses(folder).length === 0) return { restarted: [], outdated: [] };
  const cluster = new LocalCluster(folder, requireConfig(folder));
  const pods = await livePods(cluster, nodesOf(folder));
  const restarted = restart ? await restartUsers(cluster, names) : [];
  const isReplaced = ({ metadata }: Pod) =>
    metadata.ownerReferences?.some(({ controller }) => controller) &&
    restarted.some(
      ({ namespace, selector, obstacle }) =>
        !obstacle && namespace === metadata.namespace && matchesSelector(selector, metadata.labels),
    );
  const images = names.flatMap((name) => new ImageStore(folder).find(name) ?? []);
  const outdated = images.flatMap((image) =>
    pods
      .filter((pod) => runsEarlierBuild(pod, image) && !isReplaced(pod))
      .map(({ metadata: { namespace = '', name } }) => ({ kind: 'pod', namespace, name, image: image.name })),
  );
  return { restarted: restarted.map(({ selector: _, ...workload }) => workload), outdated };
}
