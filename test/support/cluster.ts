import { Client } from '@coracle/client';
import {
  type DataFolder,
  imageLoader,
  type LocalCluster,
  lastLogLines,
  loggedComponents,
  status,
  type UpOptions,
  up,
  userKubeconfig,
  writePrivate,
} from '@coracle/cluster';
import { CONTAINERD_SOCKET } from '../../packages/cluster/src/parts/nodes/containerd-config.ts';
import { enterNode, initPid } from '../../packages/cluster/src/parts/nodes/namespaces.ts';
import { nodePaths } from '../../packages/cluster/src/parts/nodes/power.ts';
import { findProcess } from '../../packages/cluster/src/parts/supervisor/supervisor.ts';
import { temporaryFolder } from '../../packages/cluster/src/testing/temporary.ts';
import { coracleTool, type Tool, tool } from './commands.ts';
import { imageArchive, type TestImage } from './images.ts';
import { until } from './waiting.ts';

export interface ClusterOptions extends UpOptions {
  /** Loaded on the real nodes. Both stand-ins unless given. */
  images?: readonly TestImage[];
}

/** An API server's flag, for a test that waits for it to give up on etcd. */
export const usualEtcdTimeout = '--etcd-timeout=2.5s';

export function recentLogs(folder: DataFolder, lines = 15): string {
  return loggedComponents(folder)
    .map((name) => [`--- ${name}`, ...lastLogLines(folder, name, lines).map((line) => line.slice(0, 600))].join('\n'))
    .join('\n');
}

/** A real cluster in a temporary folder, with no nodes unless it is asked for them. */
export class TestCluster {
  /** Its `ranges`, `pki`, `port(name)` and `urls('apiserver' | 'etcd')`. */
  readonly local: LocalCluster;
  readonly client: Client;
  /** The `coracle` command, pointed at this cluster. */
  readonly coracle: Tool;
  readonly #remove: () => Promise<void>;
  readonly #clients: Client[];

  private constructor(local: LocalCluster, client: Client, remove: () => Promise<void>) {
    this.local = local;
    this.client = client;
    this.coracle = coracleTool(local.folder.root);
    this.#remove = remove;
    this.#clients = [client];
  }

  static async start({
    nodes = 0,
    images = ['busybox:1.36', 'nginx:1.27'],
    ...options
  }: ClusterOptions = {}): Promise<TestCluster> {
    const { folder, remove } = temporaryFolder();
    try {
      const local = await up(folder, { nodes, ...options });
      for (const image of nodes > 0 ? images : [])
        await (await imageLoader()).loadImage(folder, await imageArchive(image));
      return new TestCluster(
        local,
        await Client.fromKubeconfig({ kubeconfig: folder.kubeconfig, quiet: true }),
        remove,
      );
    } catch (error) {
      console.error(recentLogs(folder));
      await remove();
      throw error;
    }
  }

  get folder(): DataFolder {
    return this.local.folder;
  }

  get kubeconfig(): string {
    return this.folder.kubeconfig;
  }

  /** The real kubectl, as the administrator unless another kubeconfig is given. */
  kubectl(namespace = 'default', kubeconfig = this.kubeconfig): Tool {
    return tool('kubectl', [`--namespace=${namespace}`], {
      KUBECONFIG: kubeconfig,
      KUBECACHEDIR: this.folder.path('run', 'kubectl'),
    });
  }

  /** Someone with a client certificate and, until a test binds a role, no rights. */
  async user(name: string, groups: string[] = []): Promise<{ kubeconfig: string; client: Client }> {
    const kubeconfig = this.folder.path('run', 'users', encodeURIComponent([name, ...groups].join()));
    writePrivate(kubeconfig, await userKubeconfig(this.folder, name, groups));
    const client = await Client.fromKubeconfig({ kubeconfig, quiet: true });
    this.#clients.push(client);
    return { kubeconfig, client };
  }

  /** `name` is as in `coracle status`: `apiserver`, `nodeagent/node-1`, … */
  pid(name: string): number {
    const pid = findProcess(this.folder, name)?.pid;
    if (pid === undefined) throw new Error(`${name} is not running`);
    return pid;
  }

  /** Sends SIGKILL to a component, and waits until its supervisor has a new one ready. */
  async kill(name: string): Promise<void> {
    const pid = this.pid(name);
    process.kill(pid, 'SIGKILL');
    await until(async () =>
      (await status(this.folder)).some((each) => each.name === name && each.pid !== pid && each.ready),
    );
  }

  /** A real node: its folders and cgroup, containerd's socket, and a way to run a program inside it. */
  node(name: string) {
    const pid = initPid(this.folder, name);
    if (pid === undefined) throw new Error(`${name} is not powered on`);
    const [nsenter, ...enter] = enterNode(pid);
    return {
      ...nodePaths(this.folder, name),
      socket: `/proc/${pid}/root${CONTAINERD_SOCKET}`,
      run: tool(nsenter, enter),
    };
  }

  async stop(): Promise<void> {
    await Promise.all(this.#clients.map((client) => client.close()));
    await this.#remove();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }
}
