import { existsSync } from 'node:fs';
import type { Client, ClientOptions, Connection } from '@coracle/client';
import { DataFolder, status } from '@coracle/cluster';
import type { Command } from 'commander';
import { FolderOption, type FolderOptions, folderOf, notEmpty } from '../options.ts';
import { paint, printable } from '../terminal.ts';
import type { Target } from './aim.ts';

export interface ConnectionOptions extends FolderOptions {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

export function withConnectionOptions(
  command: Command,
  namespaceHelp = "the namespace (default: the context's)",
): Command {
  return command
    .option('-n, --namespace <namespace>', namespaceHelp)
    .option(
      '--kubeconfig <file>',
      'default: $KUBECONFIG, then the cluster of ./coracle.yaml, then ~/.kube/config, then a running local cluster',
      notEmpty,
    )
    .option('--context <name>', "one of the kubeconfig's contexts")
    .addOption(new FolderOption('--dir <dir>', 'use the local cluster that has this data folder').argParser(notEmpty));
}

function kubeconfigOf(folder: DataFolder): string {
  if (existsSync(folder.root)) return folder.kubeconfig;
  throw new Error(`There is no cluster in ${folder.root}. Start one with: ${folder.command('up')}`);
}

/**
 * What was typed comes first, then $KUBECONFIG, the folder's coracle.yaml, and kubectl's current context. The default
 * local cluster serves only where kubectl would have none.
 */
async function chooseCluster(options: ConnectionOptions): Promise<{ connection: Connection; target: Target }> {
  const { kubeconfig, context, dir, name, clusterFile } = options;
  const { loadKubeconfig, NoClusterError } = await import('@coracle/client');
  const load = async (choice: Target) => {
    const connection = await loadKubeconfig(choice);
    return { connection, target: { ...choice, origin: connection.origin } };
  };
  if (kubeconfig && name) throw new Error('--kubeconfig and --name each choose a cluster. Leave out one.');
  if (!kubeconfig && (dir || name || clusterFile))
    return load({ kubeconfig: kubeconfigOf(folderOf(options)), context });
  try {
    return await load({ kubeconfig, context });
  } catch (error) {
    // A mistyped name must not send a change to some other cluster.
    const wasNamed = kubeconfig || context || process.env.KUBECONFIG;
    if (!(error instanceof NoClusterError) || wasNamed) throw error;
    const local = new DataFolder(process.env.CORACLE_DIR || undefined);
    const running = await status(local).catch(() => []);
    if (running.length === 0) throw new Error(`${error.message}. No local cluster runs in ${local.root} either`);
    return load({ kubeconfig: local.kubeconfig });
  }
}

/** Connects, and says to which cluster: on standard error, unless nobody parses the command's output. */
export async function withCluster<T>(
  { announceOn = process.stderr, ...options }: ConnectionOptions & ClientOptions & { announceOn?: NodeJS.WriteStream },
  use: (client: Client, namespace: string, target: Target) => Promise<T>,
): Promise<T> {
  const { Client } = await import('@coracle/client');
  const { connection, target } = await chooseCluster(options);
  const { servers, origin } = connection;
  const name = `Cluster: ${servers[0]} (${origin ? `context ${origin.context} in ${origin.file}` : "this pod's own"})`;
  announceOn.write(`${paint('dim', printable(name), announceOn)}\n`);
  const client = await Client.fromConnection(connection, {
    // A warning about what Coracle itself reads, such as Endpoints, is nothing that the user can act on.
    onWarning: options.onWarning ?? (() => {}),
    name: 'coracle',
    quiet: true,
  });
  try {
    return await use(client, options.namespace || connection.namespace || 'default', target);
  } finally {
    await client.close();
  }
}
