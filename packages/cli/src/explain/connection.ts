import type { Client, ClientOptions } from '@coracle/client';
import { status } from '@coracle/cluster';
import type { Command } from 'commander';
import { type FolderOptions, folderOf, folderOption } from '../options.ts';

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
    .option('--kubeconfig <file>', 'default: $KUBECONFIG, then a running local cluster, then ~/.kube/config')
    .option('--context <name>', "one of the kubeconfig's contexts")
    .addOption(folderOption());
}

/** Right after `coracle up`, a command means that cluster, and not whichever one ~/.kube/config points to. */
async function kubeconfigOf(options: ConnectionOptions): Promise<string | undefined> {
  if (options.kubeconfig) return options.kubeconfig;
  const folder = folderOf(options);
  if (options.dir) return folder.kubeconfig;
  if (process.env.KUBECONFIG || options.context) return undefined;
  const running = await status(folder).catch(() => []);
  return running.length > 0 ? folder.kubeconfig : undefined;
}

export async function withCluster<T>(
  options: ConnectionOptions & ClientOptions,
  use: (client: Client, namespace: string) => Promise<T>,
): Promise<T> {
  const { Client } = await import('@coracle/client');
  const { context, onWarning } = options;
  const client = await Client.fromKubeconfig({
    kubeconfig: await kubeconfigOf(options),
    context,
    onWarning,
    name: 'coracle',
  });
  try {
    return await use(client, options.namespace || client.connection.namespace || 'default');
  } finally {
    await client.close();
  }
}
