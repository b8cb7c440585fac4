import { type CustomResourceDefinition, CustomResourceDefinitions, type Draft } from '@coracle/api';
import { Client, type Environment } from '@coracle/client';
import { type ComponentFlags, readConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { becomesTrue } from '../system/wait.ts';
import type { UpOptions } from '../up/options.ts';
import { up } from '../up/up.ts';
import { ownControllers } from './own-controllers.ts';
import { type SettleOptions, Settler } from './settling.ts';
import { temporaryFolder } from './temporary.ts';

export { NotSettledError, type SettleOptions } from './settling.ts';

export interface StartOptions {
  /** Nodes that run real containers. They need root and containerd. None by default. */
  nodes?: number;
  /** Nodes whose pods become Ready without running. None by default. */
  simulatedNodes?: number;
  /** As `--controllers`, such as `['*', '-deployment']`. `false` runs no controller manager. */
  controllers?: readonly string[] | false;
  /** `false` runs no scheduler. */
  scheduler?: boolean;
  /** Further flags for each component, such as `{ apiserver: ['--log-level=debug'] }`. */
  flags?: ComponentFlags;
  /** Definitions to install: objects, or paths of manifest files and folders. */
  crds?: readonly (string | Draft<CustomResourceDefinition>)[];
  /** Image archives, or images of the local Docker, to put on the real nodes. */
  images?: readonly string[];
}

export interface TestCluster extends AsyncDisposable {
  /** Acts as the administrator. */
  client: Client;
  /** The path of the administrator's kubeconfig. */
  kubeconfig: string;
  /** The data folder, for commands such as `coracle logs apiserver --dir`. */
  dir: string;
  /**
   * Resolves once the controllers, the scheduler and the nodes have acted on all that was written. It does not wait for
   * what only time will bring, such as the end of a back-off.
   */
  settled(options?: SettleOptions): Promise<void>;
  /** Gives back the state just after the start. Open watches and informers see the changes that this takes. */
  reset(options?: SettleOptions): Promise<void>;
  /** For an operator in this process, which `settled` then waits for too. It ends with `signal` or with the cluster. */
  environment(options?: { signal?: AbortSignal }): Environment;
  /** Stops every process and deletes the data. */
  stop(): Promise<void>;
}

function upOptions({ nodes = 0, simulatedNodes, controllers, scheduler, flags = {} }: StartOptions): UpOptions {
  const selection = controllers ? [`--controllers=${controllers.join(',')}`] : [];
  return {
    nodes,
    simulatedNodes,
    flags: {
      ...flags,
      apiserver: ['--testing', '--etcd-timeout=20s', ...(flags.apiserver ?? [])],
      'controller-manager': ['--testing', ...selection, ...(flags['controller-manager'] ?? [])],
      scheduler: ['--testing', ...(flags.scheduler ?? [])],
      nodeagent: ['--testing', ...(flags.nodeagent ?? [])],
    },
    without: [
      ...(controllers === false ? ['controller-manager' as const] : []),
      ...(scheduler === false ? ['scheduler' as const] : []),
    ],
  };
}

async function readDefinitions(path: string): Promise<Draft<CustomResourceDefinition>[]> {
  const { readManifests } = await import('@coracle/client/manifests');
  const found = (await readManifests([path])).filter(({ object }) => object.kind === CustomResourceDefinitions.kind);
  if (found.length === 0) throw new ClusterError(`${path} holds no CustomResourceDefinition.`);
  // The API server validates them.
  return found.map(({ object }) => object as unknown as Draft<CustomResourceDefinition>);
}

async function install(client: Client, definition: Draft<CustomResourceDefinition>): Promise<void> {
  const { metadata } = await client.create(CustomResourceDefinitions, definition);
  const isEstablished = async () => {
    const conditions = (await client.get(CustomResourceDefinitions, metadata)).status?.conditions ?? [];
    const refusal = conditions.find(({ type, status }) => type === 'NamesAccepted' && status === 'False');
    if (refusal) throw new ClusterError(`The definition ${metadata.name} is refused: ${refusal.message}`);
    return conditions.some(({ type, status }) => type === 'Established' && status === 'True');
  };
  if (!(await becomesTrue(isEstablished, 30_000)))
    throw new ClusterError(`The definition ${metadata.name} is not Established after 30 s.`);
}

async function furnish(folder: DataFolder, client: Client, { crds = [], images = [] }: StartOptions): Promise<void> {
  const definitions = await Promise.all(crds.map((crd) => (typeof crd === 'string' ? readDefinitions(crd) : [crd])));
  await Promise.all(definitions.flat().map((definition) => install(client, definition)));
  for (const image of images) await (await import('../manage/load-image.ts')).loadImage(folder, image);
}

/**
 * Starts a cluster for one test: etcd, the API server, the controllers and the scheduler, in a temporary folder and
 * on free ports. It is removed when it is disposed of, or when this process ends, even by SIGKILL.
 */
export async function startCluster(options: StartOptions = {}): Promise<TestCluster> {
  const { folder, remove } = temporaryFolder();
  let client: Client | undefined;
  let stopping: Promise<void> | undefined;
  const running = new AbortController();
  const stop = () => {
    running.abort();
    stopping ??= Promise.resolve(client?.close()).then(remove);
    return stopping;
  };
  try {
    const { config } = await up(folder, upOptions(options));
    client = await Client.fromKubeconfig({ kubeconfig: folder.kubeconfig });
    await furnish(folder, client, options);
    const { environment, settle } = ownControllers(client, running.signal);
    // A node may have been added or stopped since the start.
    const settler = new Settler(() => new LocalCluster(folder, readConfig(folder) ?? config), client, settle);
    await settler.save();
    return {
      client,
      kubeconfig: folder.kubeconfig,
      dir: folder.root,
      settled: (options) => settler.settled(options),
      reset: (options) => settler.reset(options),
      environment,
      stop,
      [Symbol.asyncDispose]: stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
