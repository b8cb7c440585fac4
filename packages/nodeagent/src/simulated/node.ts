// One simulated node: its runtime, which lasts, and its agent, which stops while the node is told to be unreachable.
import {
  isSimulatedAway,
  type Node,
  Nodes,
  type Pod,
  Pods,
  parseCidr,
  SIMULATE_ANNOTATION,
  UNREACHABLE_NODE,
} from '@coracle/api';
import { busyWith, type Change, childAbort, type Environment, EventRecorder } from '@coracle/client';
import { type AgentParts, startAgent } from '../agent.ts';
import type { PodManager } from '../pods/manager.ts';
import { simulatedHost } from './host.ts';
import { mayRest } from './resting.ts';
import { SimulatedRuntime } from './runtime.ts';
import { type Complain, Scripts } from './scripts.ts';

type SharedParts = Pick<AgentParts, 'settings' | 'services' | 'allowNormalEvent'>;

/** Resolves once the node runs, or is known to be away. `spareRange` serves while it has been given no pod range. */
export async function startSimulatedNode(environment: Environment, shared: SharedParts, spareRange: string) {
  const { informers, signal } = environment;
  const { name } = shared.settings;
  const own = informers.of(Nodes, { fieldSelector: `metadata.name=${name}` });
  const pods = informers.of(Pods, { fieldSelector: `spec.nodeName=${name}` });

  let events: EventRecorder | undefined;
  const complain: Complain = (subject, annotation, problem) => {
    events ??= new EventRecorder(environment, { component: 'kubelet', host: name });
    events.warning(subject, 'InvalidSimulation', `The annotation ${annotation} is ignored: ${problem}`);
  };
  const scripts = new Scripts(complain);
  const runtime = new SimulatedRuntime(() => parseCidr(own.get(name)?.spec.podCIDR ?? spareRange), scripts);
  const pullFailure = ({ metadata }: Pod, container: string, image: string) =>
    scripts.of(metadata.uid, container)?.behaviour.pullError
      ? `failed to pull and unpack image "${image}": failed to resolve reference "${image}": not found (simulated)`
      : undefined;

  let agent: { life: AbortController; started: Promise<void>; manager?: PodManager } | undefined;

  function connect(): void {
    if (agent) return;
    const life = childAbort(signal);
    const parts = { ...shared, runtime, host: simulatedHost, mayRest, pullFailure };
    const starting = startAgent({ ...environment, signal: life.signal }, parts).then(
      (manager) => {
        if (agent?.life === life) agent.manager = manager;
      },
      (error) => (life.signal.aborted ? undefined : Promise.reject(error)),
    );
    agent = { life, started: busyWith(`node ${name} is starting`, starting, life.signal) };
  }

  function disconnect(): void {
    agent?.life.abort();
    agent = undefined;
  }

  function readPod(pod: Pod, previous: Pod | undefined): void {
    const changed = scripts.readPod(pod, previous);
    if (changed.length === 0) return;
    runtime.scriptsChanged(pod.metadata.uid, changed);
    agent?.manager?.worker(pod.metadata.uid)?.startAfresh();
  }

  function nodeChanged({ type, object: node, previous }: Change<Node>): void {
    if (type === 'deleted') return;
    const [order, earlier] = [node, previous].map((each) => each?.metadata.annotations?.[SIMULATE_ANNOTATION]);
    if (order && order !== UNREACHABLE_NODE && order !== earlier)
      complain(node, SIMULATE_ANNOTATION, `a node can only be "${UNREACHABLE_NODE}"`);
    if (isSimulatedAway(node)) disconnect();
    else connect();
    if (scripts.readRules(node)) for (const pod of pods.list()) readPod(pod, pod);
  }

  // These listeners come before the agent's, so a pod has its scripts before its worker starts.
  pods.subscribe(({ type, object, previous }) =>
    type === 'deleted' ? scripts.forget(object.metadata.uid) : readPod(object, previous),
  );
  own.subscribe(nodeChanged);
  await own.synced;
  if (!own.get(name)) connect();
  await agent?.started;
}
