import { type CustomResourceDefinition, CustomResourceDefinitions, type Draft } from '@coracle/api';
import { Client } from '@coracle/client';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { becomesTrue } from '../system/wait.ts';
import type { UpOptions } from '../up/options.ts';
import { up } from '../up/up.ts';
import { temporaryFolder } from './temporary.ts';

export interface StartOptions {
  /** Nodes that run real containers. They need root and containerd. None by default. */
  nodes?: number;
  /** Nodes whose pods become Ready without running. None by default. */
  simulatedNodes?: number;
  /** As `--controllers`, such as `['*', '-deployment']`. `false` runs no controller manager. */
  controllers?: readonly string[] | false;
  /** `false` runs no scheduler. */
  scheduler?: boolean;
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
  /** Stops every process and deletes the data. */
  stop(): Promise<void>;
}

function upOptions({ nodes = 0, simulatedNodes, controllers, scheduler }: StartOptions): UpOptions {
  return {
    nodes,
    simulatedNodes,
    flags: controllers ? { 'controller-manager': [`--controllers=${controllers.join(',')}`] } : {},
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
  const stop = () => {
    stopping ??= Promise.resolve(client?.close()).then(remove);
    return stopping;
  };
  try {
    await up(folder, upOptions(options));
    client = await Client.fromKubeconfig({ kubeconfig: folder.kubeconfig });
    await furnish(folder, client, options);
    return { client, kubeconfig: folder.kubeconfig, dir: folder.root, stop, [Symbol.asyncDispose]: stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
