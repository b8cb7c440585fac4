import { Client, type Environment } from '@coracle/client';
import { identities } from '../parts/credentials/identities.ts';
import { readConfig } from '../parts/folder/config.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { up } from '../up/up.ts';
import { type Definition, installDefinition, readDefinitions } from './definitions.ts';
import { Diagnosis } from './diagnosis.ts';
import { type StartOptions, upOptions } from './options.ts';
import { ownControllers } from './own-controllers.ts';
import { type SettleOptions, Settler } from './settling.ts';
import { type Simulation, simulation } from './simulation.ts';
import { temporaryFolder } from './temporary.ts';
import {
  installWebhooks,
  prepareWebhookServer,
  readWebhooks,
  type WebhookServer,
  withConversionAt,
} from './webhooks.ts';

export type { Behaviour, PodChoice } from '@coracle/api';
export type { StartOptions } from './options.ts';
export { NotSettledError, type SettleOptions } from './settling.ts';
export type { Simulation } from './simulation.ts';
export type { WebhookHandler, WebhookOption, WebhookServer } from './webhooks.ts';

export interface TestCluster extends Simulation, AsyncDisposable {
  /** Acts as the administrator. */
  client: Client;
  /** The path of the administrator's kubeconfig. */
  kubeconfig: string;
  /** The data folder, for commands such as `coracle logs apiserver --dir`. */
  dir: string;
  /** Where a webhook server of the test's own must listen, and its certificate. */
  webhookServer: WebhookServer;
  /**
   * Resolves once the controllers, the scheduler and the nodes have acted on all that was written. It does not wait for
   * what only time will bring, such as the end of a back-off.
   */
  settled(options?: SettleOptions): Promise<void>;
  /** Gives back the state just after the start. Open watches and informers see the changes that this takes. */
  reset(options?: SettleOptions): Promise<void>;
  /** For an operator in this process, which `settled` then waits for too. It ends with `signal` or with the cluster. */
  environment(options?: { signal?: AbortSignal }): Environment;
  /** What `coracle why --all -A` says, and the errors that the components have logged since the start or last reset. */
  diagnose(): Promise<string>;
  /** Stops every process and deletes the data. */
  stop(): Promise<void>;
}

/** As from the folder's kubeconfig, but without loading a parser for its YAML. */
async function connectAsAdmin(local: LocalCluster): Promise<Client> {
  const pair = await local.pki.ensure('admin', identities.admin);
  const { name, servers, authorityCert } = await local.kubeconfigFor(identities.admin.user, pair);
  const origin = { context: name, file: local.folder.kubeconfig };
  return Client.fromConnection({ servers: [...servers], ca: authorityCert, ...pair, origin });
}

/**
 * Starts a cluster for one test: etcd, the API server, the controllers and the scheduler, in a temporary folder and
 * on free ports. It is removed when it is disposed of, or when this process ends, even by SIGKILL.
 */
export async function startCluster(options: StartOptions = {}): Promise<TestCluster> {
  const wanted = upOptions(options);
  const definitions = await readDefinitions(options.crds ?? []);
  const webhooks = await readWebhooks(options.webhooks ?? []);

  const { folder, remove } = temporaryFolder();
  const running = new AbortController();
  let connected: Client | undefined;
  let stopping: Promise<void> | undefined;
  const stop = () => {
    running.abort();
    stopping ??= Promise.resolve(connected?.close()).then(remove);
    return stopping;
  };
  try {
    const local = await up(folder, wanted);
    const client = await connectAsAdmin(local);
    connected = client;
    const { environment, settle } = ownControllers(client, running.signal);
    // A node may have been added or stopped since the start.
    const settler = new Settler(() => new LocalCluster(folder, readConfig(folder) ?? local.config), client, settle);

    const webhookServer = await prepareWebhookServer(local);
    const install = (each: Definition) =>
      installDefinition(client, options.webhooks ? withConversionAt(webhookServer, each) : each);
    await Promise.all(definitions.map(install));
    for (const image of options.images ?? []) await (await import('../manage/load-image.ts')).loadImage(folder, image);
    if (options.webhooks?.length) {
      // The cluster's own first writes must not meet a webhook that nobody serves yet.
      await settler.started();
      await installWebhooks(client, webhooks, webhookServer, running.signal);
    }
    await settler.started();
    await settler.save();

    const diagnosis = new Diagnosis(folder);
    diagnosis.beginAnew();
    return {
      client,
      kubeconfig: folder.kubeconfig,
      dir: folder.root,
      webhookServer,
      settled: (settleOptions) => settler.settled(settleOptions),
      reset: (settleOptions) => settler.reset(settleOptions).then(() => diagnosis.beginAnew()),
      ...simulation(client, () => settler.settled()),
      environment,
      diagnose: () => diagnosis.report(),
      stop,
      [Symbol.asyncDispose]: stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
