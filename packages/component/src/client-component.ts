// The frame of the components that are clients of the API server.
import { ApiError, messageOf } from '@coracle/api';
import {
  backoff,
  Client,
  type ClientOptions,
  type Connection,
  ConnectionError,
  createEnvironment,
  type Environment,
  loadKubeconfig,
  pause,
  runAsLeader,
  trackActivity,
} from '@coracle/client';
import { flagTypes } from './flag-types.ts';
import { type Flags, type FlagValues, flag, optionalFlag } from './flags.ts';
import { serveHealth } from './health.ts';
import { whileRefused } from './listening.ts';
import { announceStarted, type Component, type ComponentDefinition, runComponent } from './run.ts';
import { settleHandler, testingFlag } from './settle.ts';

const clientFlags = {
  kubeconfig: optionalFlag(flagTypes.path, 'where the API server is and who to be there (default: $KUBECONFIG)'),
  healthAddress: optionalFlag(flagTypes.hostPort, 'serve /livez, /readyz and /metrics here, over plain HTTP'),
  http2: flag(flagTypes.boolean, 'true', 'let requests share a connection if the API server has HTTP/2'),
  testing: testingFlag,
};

export const leaderFlags = {
  leaderElect: flag(flagTypes.boolean, 'true', 'work only while holding a Lease, so that replicas can run'),
  leaderElectIdentity: optionalFlag(
    flagTypes.text,
    'the name to hold the Lease under; no two live replicas may share one',
  ),
  leaderElectLeaseDuration: flag(flagTypes.duration, '15s', 'how long the other replicas wait for a silent leader'),
};

export interface ClientComponent<F extends Flags> extends Component<F> {
  /** Waits until the API server is ready. By default with `--kubeconfig`. */
  connect(kubeconfig?: string, requestsAtOnce?: number): Promise<Environment>;
  /** For a component that has work to do before the API server is `reached`. */
  beginToConnect(): Promise<{ environment: Environment; reached: Promise<void> }>;
  /** Makes `/readyz` pass. */
  markReady(): void;
}

export function runClientComponent<F extends Flags>(
  definition: ComponentDefinition<F, ClientComponent<F>> &
    Pick<Connection, 'requestsAtOnce' | 'batchWrites'> &
    Pick<ClientOptions, 'sharesPodSpecs'>,
  args: string[],
): Promise<never> {
  async function run({ flags, log, signal }: Component<F & typeof clientFlags>): Promise<void> {
    // The compiler cannot take a generic intersection apart.
    const { kubeconfig: ownKubeconfig, healthAddress, http2, testing } = flags as FlagValues<typeof clientFlags>;
    let ready = false;
    const isReady = () => ready;
    if (healthAddress) await serveHealth(healthAddress, isReady, signal, testing ? settleHandler(isReady) : undefined);
    async function beginToConnect(kubeconfig = ownKubeconfig, requestsAtOnce = definition.requestsAtOnce) {
      // A machine's proxy is for what is outside the cluster, such as registries.
      const connection = {
        requestsAtOnce,
        batchWrites: definition.batchWrites,
        http2,
        ...(await loadKubeconfig({ kubeconfig, ignoreProxyVariables: true })),
      };
      const client = Client.fromConnection(connection, {
        name: `coracle-${definition.name}`,
        quiet: true,
        sharesPodSpecs: definition.sharesPodSpecs,
      });
      const environment = createEnvironment(client, { signal, log });
      const reached = awaitApiServer(environment);
      // The caller hears of a failure when it comes to wait.
      reached.catch(() => {});
      return { environment, reached };
    }
    await definition.run({
      flags,
      log,
      signal,
      markReady() {
        if (!ready) log.info('ready');
        announceStarted();
        ready = true;
      },
      async connect(kubeconfig, requestsAtOnce) {
        const { environment, reached } = await beginToConnect(kubeconfig, requestsAtOnce);
        await reached;
        return environment;
      },
      beginToConnect,
    });
  }
  return runComponent({ ...definition, flags: { ...clientFlags, ...definition.flags }, run }, args);
}

/** Connects, and runs `lead` while this replica holds the Lease of that name in kube-system. A standby is ready. */
export async function whileLeading(
  component: ClientComponent<typeof leaderFlags>,
  lease: string,
  lead: (environment: Environment) => Promise<void>,
): Promise<void> {
  const { leaderElect, leaderElectIdentity: identity, leaderElectLeaseDuration } = component.flags;
  const environment = await component.connect();
  if (!leaderElect) return lead(environment);
  const leaseSeconds = Math.max(1, Math.ceil(leaderElectLeaseDuration / 1000));
  let endStandby: (() => void) | undefined;
  const onStandby = (leader: string) => {
    component.log.info({ leader }, 'standing by');
    component.markReady();
    endStandby ??= trackActivity(environment.signal, {
      unfinished: () => [`it waits for the Lease that ${leader} holds`],
    });
  };
  return runAsLeader(
    environment,
    { name: lease, namespace: 'kube-system', identity, leaseSeconds, onStandby },
    (term) => {
      endStandby?.();
      return lead(term);
    },
  );
}

async function awaitApiServer({ client, log, signal }: Environment): Promise<void> {
  for (let nextReport = Date.now() + 3000, failures = 0; ; failures++) {
    try {
      await (await client.stream('/readyz', { signal, timeoutMs: 5000, accept: '*/*' })).toArray();
      return;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ApiError && error.code === 401) {
        throw new Error(
          `the API server at ${client.connection.servers[0]} does not accept the kubeconfig's credentials`,
        );
      }
      const passing =
        error instanceof ApiError || (error instanceof ConnectionError && !/CERT|VERIFY|OSSL/.test(error.code));
      if (!passing) throw error;
      if (Date.now() >= nextReport) {
        log.warn({ error: messageOf(error) }, 'waiting for the API server');
        nextReport = Date.now() + 15_000;
      }
      const isRefused = error instanceof ConnectionError && error.code === 'ECONNREFUSED' && !client.connection.proxy;
      if (isRefused) await whileRefused(client.connection.servers, signal);
      else await pause(backoff(failures / 10, 20, 1000), signal);
    }
  }
}
