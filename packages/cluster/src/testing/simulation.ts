// The calls that make simulated pods and nodes fail. Each only writes an annotation, as any other client could.
import {
  type Behaviour,
  checkContainersExist,
  formatBehaviours,
  messageOf,
  Nodes,
  type ObjectName,
  POD_RULES_ANNOTATION,
  type PodChoice,
  type PodRule,
  Pods,
  parsePodRules,
  SIMULATE_ANNOTATION,
  SIMULATED_LABEL,
  UNREACHABLE_NODE,
} from '@coracle/api';
import { type Client, Semaphore } from '@coracle/client';
import { ClusterError } from '../system/cluster-error.ts';

/** Each call resolves once the cluster has settled. `{}` as a behaviour takes back an earlier call. */
export interface Simulation {
  /** Tells the containers of one pod how to behave from now on. A pod that replaces it is not affected. */
  simulatePod(pod: ObjectName, behaviour: Behaviour | readonly Behaviour[]): Promise<void>;
  /** The same for all pods that match, also those that are made later. */
  simulatePods(choice: PodChoice, behaviour: Behaviour | readonly Behaviour[]): Promise<void>;
  /** Makes every pod of the Job exit with this code, by default 1. Call it before the Job is made. */
  failJob(job: ObjectName, exitCode?: number): Promise<void>;
  /** Cuts a simulated node off. It counts as unreachable at once. */
  disconnectNode(name: string): Promise<void>;
  reconnectNode(name: string): Promise<void>;
}

function checked<T>(what: string, check: () => T): T {
  try {
    return check();
  } catch (cause) {
    throw new ClusterError(`Cannot simulate ${what}: ${messageOf(cause)}.`, { cause });
  }
}

const annotated = (name: string, value: string) => ({ metadata: { annotations: { [name]: value || null } } });

export function simulation(client: Client, settled: () => Promise<void>): Simulation {
  const ruleEditor = new Semaphore(1);

  async function simulatedNodes(wanted?: string) {
    const { items } = await client.list(Nodes, { labelSelector: SIMULATED_LABEL, metadataOnly: true });
    if (items.length === 0)
      throw new ClusterError('The cluster has no simulated node. Start it with `simulatedNodes`.');
    const names = items.map(({ metadata }) => metadata.name);
    if (wanted === undefined || names.includes(wanted)) return items;
    throw new ClusterError(`${wanted} is not a simulated node. These are: ${names.slice(0, 10).join(', ')}.`);
  }

  async function setRule(rule: PodRule): Promise<void> {
    const isOther = (each: PodRule) =>
      each.namespace !== rule.namespace || each.labelSelector !== rule.labelSelector || each.image !== rule.image;
    const writes = (await simulatedNodes()).map(({ metadata }) => {
      const text = checked('those pods', () => {
        const present = parsePodRules(metadata.annotations?.[POD_RULES_ANNOTATION] || '[]');
        const rules = [...present.filter(isOther).map(({ matches, behaviours, ...plain }) => plain), rule];
        parsePodRules(JSON.stringify(rules));
        const inForce = rules.filter(({ simulate }) => simulate);
        return inForce.length > 0 ? JSON.stringify(inForce) : '';
      });
      return { metadata, text };
    });
    await Promise.all(
      writes.map(({ metadata, text }) => client.patch(Nodes, metadata, annotated(POD_RULES_ANNOTATION, text))),
    );
  }

  async function simulatePods(choice: PodChoice, behaviour: Behaviour | readonly Behaviour[]): Promise<void> {
    const simulate = checked('those pods', () => formatBehaviours([behaviour].flat()));
    const release = await ruleEditor.take();
    await setRule({ ...choice, simulate }).finally(release);
    await settled();
  }

  async function orderNode(name: string, order: string): Promise<void> {
    await simulatedNodes(name ?? '');
    await client.patch(Nodes, { name }, annotated(SIMULATE_ANNOTATION, order));
    await settled();
  }

  return {
    async simulatePod(name, behaviour) {
      const behaviours = [behaviour].flat();
      const pod = await client.get(Pods, name);
      await simulatedNodes(pod.spec.nodeName);
      const text = checked(`pod ${name.name}`, () => {
        checkContainersExist(behaviours, pod);
        return formatBehaviours(behaviours);
      });
      await client.patch(Pods, name, annotated(SIMULATE_ANNOTATION, text));
      await settled();
    },
    simulatePods,
    failJob: ({ namespace, name }, exitCode = 1) =>
      simulatePods({ namespace, labelSelector: `job-name=${name}` }, { exitCode }),
    disconnectNode: (name) => orderNode(name, UNREACHABLE_NODE),
    reconnectNode: (name) => orderNode(name, ''),
  };
}
