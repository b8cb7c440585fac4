import { hostname, networkInterfaces } from 'node:os';
import { objectKey, Services } from '@coracle/api';
import type { ClientComponent } from '@coracle/component';
import { startAgent } from '../agent.ts';
import { type AgentFlags, type agentFlags, sharedSettings } from '../flags.ts';
import type { Runtime } from '../model/runtime.ts';
import { clusterDnsAddress, HostPorts, PolicyEnforcer, runNetwork, SavedServices } from '../network/index.ts';
import type { PodManager } from '../pods/manager.ts';
import { checkpointsIn } from '../system/checkpoints.ts';
import { StartRush } from '../system/start-rush.ts';
import { connectContainerd } from './containerd/containerd.ts';
import { openLinuxHost } from './host/linux-host.ts';
import { reclaimLocalVolumes } from './local-volumes.ts';
import type { PodSource } from './server/backend.ts';
import { startServer } from './server/index.ts';
import type { RunningPod } from './stats/sample.ts';

/** The agent of this machine: its pods, its network, and its port for the API server. */
export async function runRealNode({
  flags,
  beginToConnect,
  markReady,
  log,
  signal,
}: ClientComponent<typeof agentFlags>) {
  const tls = servingCredentials(flags);
  if (process.getuid?.() !== 0) throw new Error('a real node needs root; without it, use --simulated');
  const settings = {
    ...sharedSettings(flags),
    name: flags.hostnameOverride ?? hostname().toLowerCase(),
    ip: flags.nodeIp ?? firstAddress(),
    port: flags.port,
    clusterDns: clusterDnsAddress(flags),
  };
  const logLimits = { maxBytes: flags.containerLogMaxSize, maxFiles: flags.containerLogMaxFiles };
  const runtime = connectContainerd(flags.containerRuntimeEndpoint);
  const [host, { environment, reached }] = await Promise.all([
    openLinuxHost({ ...flags, logLimits }),
    beginToConnect(),
  ]);
  const checkpoints = checkpointsIn(host.memoryFolder, log);
  const saved = new SavedServices(checkpoints);
  // The first agent since the machine started has nothing to do without the API server.
  if (!saved.copy) await reached;
  const policies = new PolicyEnforcer(environment, { name: settings.name, dnsAddress: settings.clusterDns, runtime });
  const hostPorts = new HostPorts(environment, {
    runtime,
    dnsAddress: settings.clusterDns,
    cniConfDir: flags.cniConfDir,
  });

  async function runPods(): Promise<void> {
    const rush = new StartRush();
    const manager = await startAgent(environment, {
      settings,
      runtime: withHostPorts(countingStarts(runtime, rush), hostPorts),
      rush,
      host,
      services: environment.informers.of(Services),
      savedServices: () => saved.copy?.services,
      checkpoints,
      confine: (...placement) => policies.confine(...placement),
    });
    const { localFolders: volumes, openNodePath, machine, housekeeping, findCgroup } = host;
    const common = { nodeName: settings.name, runtime, log };
    const measured = {
      rootDir: flags.rootDir,
      machine,
      housekeeping,
      findCgroup,
      runningPods: () => runningPods(manager),
    };
    const backend = { pods: podSource(manager), volumes, openNodePath, stats: { ...common, ...measured, signal } };
    await startServer(
      { host: settings.ip, port: settings.port, tls, client: environment.client, ...common, ...backend },
      signal,
    );
    markReady();
    await reclaimLocalVolumes(environment, settings.name, host.localFolders);
  }
  const network = runNetwork(environment, { nodeName: settings.name, flags, saved, hostPorts });
  await Promise.all([reached, runPods(), policies.run(), saved.run(environment), network]);
}

function countingStarts(runtime: Runtime, rush: StartRush): Runtime {
  return {
    ...runtime,
    runSandbox: (...given) => rush.during(runtime.runSandbox(...given)),
    createContainer: (...given) => rush.during(runtime.createContainer(...given)),
    startContainer: (id) => rush.during(runtime.startContainer(id)),
  };
}

/** A sandbox's host ports are served from its first container until it is stopped. */
function withHostPorts(runtime: Runtime, hostPorts: HostPorts): Runtime {
  return {
    ...runtime,
    async createContainer(sandboxId, config, sandbox) {
      await hostPorts.open(sandboxId, sandbox.portMappings);
      return runtime.createContainer(sandboxId, config, sandbox);
    },
    async stopSandbox(id) {
      await hostPorts.close(id);
      await runtime.stopSandbox(id);
    },
  };
}

function servingCredentials({ tlsCertFile: cert, tlsPrivateKeyFile: key, clientCaFile: ca }: AgentFlags) {
  if (cert && key && ca) return { cert, key, ca };
  throw new Error('a real node needs --tls-cert-file, --tls-private-key-file and --client-ca-file');
}

function firstAddress(): string {
  const addresses = Object.values(networkInterfaces()).flatMap((each) => each ?? []);
  const first = addresses.find(({ family, internal }) => family === 'IPv4' && !internal);
  if (!first) throw new Error('this machine has no IPv4 address but loopback; name one with --node-ip');
  return first.address;
}

/** Of two pods with one name only the newer counts, since series are told apart by names. */
function runningPods(manager: PodManager): RunningPod[] {
  const byName = new Map<string, RunningPod>();
  for (const { pod, state, probeCounts, claims } of manager.workers) {
    const sandboxId = state.sandboxes.find(({ ready }) => ready)?.id;
    const runs = state.containers.filter((run) => run.state === 'running');
    if (sandboxId) byName.set(objectKey(pod.metadata), { pod, sandboxId, runs, probes: probeCounts, claims });
  }
  return [...byName.values()];
}

function podSource(manager: PodManager): PodSource {
  const list = () => manager.workers.map(({ pod }) => pod);
  return {
    list,
    // A pod that is still being cleared away may share its name with a newer one.
    find: (namespace, name) =>
      list().findLast(({ metadata }) => metadata.namespace === namespace && metadata.name === name),
    sandboxId: (uid) => manager.worker(uid)?.state.sandboxes.find(({ ready }) => ready)?.id,
  };
}
