import { setMaxListeners } from 'node:events';
import { type Node, Pods, type Service } from '@coracle/api';
import { type Cache, childAbort, type Environment, type Informer } from '@coracle/client';
import { PulledImages } from './images/pulled-images.ts';
import { ImagePuller } from './images/puller.ts';
import type { Host } from './model/host.ts';
import type { Runtime } from './model/runtime.ts';
import type { NodeSettings } from './model/settings.ts';
import { NodeEventRecorder } from './node/event-recorder.ts';
import { renewLease } from './node/lease.ts';
import { newNode } from './node/node-status.ts';
import { PressureConditions } from './node/pressure.ts';
import { NodeReporter, registerNode } from './node/reporter.ts';
import { RuntimeMonitor } from './node/runtime-monitor.ts';
import { NodeShutdown } from './node/shutdown.ts';
import type { AgentContext } from './pods/context.ts';
import { EvictionManager } from './pods/eviction/manager.ts';
import { type MayRest, PodManager } from './pods/manager.ts';
import { atMost, Wakeup } from './system/timing.ts';
import { NodeSources } from './volumes/sources.ts';

export interface AgentParts {
  settings: NodeSettings;
  runtime: Runtime;
  host: Host;
  services: Informer<Service>;
  /** The Services as the last agent knew them, until the informer has its list. */
  savedServices?(): Cache<Service> | undefined;
  checkpoints?: AgentContext['checkpoints'];
  rush?: AgentContext['rush'];
  confine?: AgentContext['confine'];
  pullFailure?: AgentContext['pullFailure'];
  /** Asked before each Event of the type Normal, which is dropped if the answer is no. */
  allowNormalEvent?(): boolean;
  /** Without it, every pod keeps its worker. */
  mayRest?: MayRest;
}

/** How long an agent waits for the API server before it turns to its checkpoints: after an error, and in silence. */
const [PATIENCE_AFTER_ERROR_MS, PATIENCE_MS] = [1000, 5000];

/**
 * Registers a node and runs its pods, until the environment's signal aborts. Containers outlive the agent.
 * Resolves once the API server has told it the node's pods. Real and simulated nodes differ only in their parts.
 */
export async function startAgent(shared: Environment, parts: AgentParts): Promise<PodManager> {
  // Adding a listener takes time in proportion to a signal's listeners, so simulated nodes must not share one.
  const environment = { ...shared, signal: childAbort(shared.signal).signal };
  setMaxListeners(0, environment.signal);
  const { client, informers, log, signal } = environment;
  const { settings, runtime, host, services } = parts;
  const events = new NodeEventRecorder(environment, settings.name, parts.allowNormalEvent, parts.rush);
  const pods = informers.of(Pods, { fieldSelector: `spec.nodeName=${settings.name}` });

  const monitor = new RuntimeMonitor(runtime);
  const pressures = new PressureConditions(settings.eviction.pressureTransitionPeriod);
  const facts = () => ({
    settings,
    machine: host.machine,
    pressures: pressures.current,
    runtime: monitor,
    now: Date.now(),
  });
  await monitor.check();

  let reporter: NodeReporter | undefined;
  let manager: PodManager | undefined;
  const answered = new Wakeup();
  const monitorListener = {
    runtimeChanged() {
      answered.notify();
      reporter?.factsChanged();
      manager?.resync();
    },
    imagesChanged() {
      reporter?.factsChanged();
      manager?.imagesChanged();
    },
  };
  const runtimeListener = {
    podChanged: (podUid: string) => manager?.runtimeChanged(podUid),
    imagesChanged: () => monitor.imagesChanged(),
    connectionChanged() {
      monitor.imagesChanged();
      manager?.resync();
    },
  };
  void monitor.run(monitorListener, settings.heartbeatInterval, signal);
  void runtime.watch(runtimeListener, signal);

  let isInformed = false;
  const informed = registerNode(environment, facts).then(async (node) => {
    reporter = new NodeReporter(node);
    void renewLease(environment, node, settings.heartbeatInterval);
    void reporter.run(environment, events, facts);
    await Promise.all([pods.synced, services.synced]);
    isInformed = true;
  });
  await (parts.savedServices?.() ? atMost(PATIENCE_AFTER_ERROR_MS, informed) : informed);
  if (!pods.lastError) await atMost(PATIENCE_MS - PATIENCE_AFTER_ERROR_MS, informed);
  while (!monitor.hasAnswered && !signal.aborted) await answered.wait(signal);
  // An informer that was stopped before its first list is empty, and every container would look like an orphan.
  signal.throwIfAborted();

  const { housekeeping } = host;
  const pulledImages = housekeeping && new PulledImages(housekeeping.pulledImagesFile, runtime, log);
  const knownServices = () => (services.hasSynced ? services : (parts.savedServices?.() ?? services));
  const common = {
    images: new ImagePuller(runtime, pulledImages),
    sources: new NodeSources(environment),
    shutdown: new NodeShutdown(settings.shutdown),
    // A draft lacks only the metadata that the API server adds, which no pod's step reads.
    object: () => reporter?.node ?? (newNode(facts()) as Node),
    services: {
      get: (name) => knownServices().get(name),
      inNamespace: (namespace) => knownServices().inNamespace(namespace),
    } satisfies AgentContext['services'],
  };
  const context: AgentContext = { ...parts, ...common, client, log, signal, events, monitor, pressures };
  manager = new PodManager(context, pods, parts.mayRest);
  if (isInformed) manager.followApiServer();
  else manager.resumeFromCheckpoints();
  void context.shutdown.run(environment, manager);
  if (housekeeping && pulledImages) {
    const conditionsChanged = () => reporter?.factsChanged();
    void new EvictionManager(context, { housekeeping, pulledImages, pods: manager, conditionsChanged }).run();
  }
  await informed;
  signal.throwIfAborted();
  if (!manager.knowsAllPods) manager.followApiServer();
  return manager;
}
