// A node for the real agent to run on. Its containers run until a transcript ends them, and what the agent asks of
// its runtime is printed.
import { parseCidr, Services } from '@coracle/api';
import { type Environment, untilAborted } from '@coracle/client';
import { type AgentParts, startAgent } from '../../../packages/nodeagent/src/agent.ts';
import { simulatedHost } from '../../../packages/nodeagent/src/simulated/host.ts';
import { SimulatedRuntime } from '../../../packages/nodeagent/src/simulated/runtime.ts';

type Runtime = AgentParts['runtime'];
type PodState = Awaited<ReturnType<Runtime['observe']>>;
type Run = PodState['containers'][number];

const KILLED = 137;

export class ScriptedNode extends SimulatedRuntime {
  probesPass = true;
  readonly #print: (line: string) => void;
  /** By id, what is known of each container that has started. */
  readonly #runs = new Map<string, Partial<Run>>();
  readonly #names = new Map<string, string>();
  readonly #stopping = new Map<string, () => void>();
  #onExit = (_podUid: string) => {};

  constructor(print: (line: string) => void) {
    super(() => parseCidr('10.0.0.0/24'));
    this.#print = (line) => print(`runtime ${line}`);
  }

  async startAgent(environment: Environment): Promise<void> {
    const host: AgentParts['host'] = {
      ...simulatedHost,
      machine: { ...simulatedHost.machine, simulated: false, cpus: 2 },
      check: async () => (this.probesPass ? undefined : 'connection refused'),
    };
    const settings: AgentParts['settings'] = {
      name: 'node-1',
      ip: '192.0.2.1',
      port: 0,
      labels: {},
      taints: [],
      maxPods: 110,
      heartbeatInterval: 60_000,
      clusterDns: '10.96.0.10',
      clusterDomain: 'cluster.local',
      // A host without housekeeping evicts nothing, and reads no threshold.
      eviction: { pressureTransitionPeriod: 0 } as AgentParts['settings']['eviction'],
    };
    await startAgent(environment, { settings, runtime: this, host, services: environment.informers.of(Services) });
  }

  async exit(name: string, exitCode: number): Promise<void> {
    const [id] = [...this.#runs].find(([id, { state }]) => state === 'running' && this.#names.get(id) === name) ?? [];
    if (!id) throw new Error(`no container ${name} is running`);
    await this.#end(id, exitCode);
  }

  override watch(...[listener, signal]: Parameters<Runtime['watch']>): Promise<void> {
    this.#onExit = listener.podChanged;
    return untilAborted(signal);
  }

  override async observe(podUid: string): Promise<PodState> {
    const { sandboxes, containers } = await super.observe(podUid);
    return { sandboxes, containers: containers.map((run) => ({ ...run, ...this.#runs.get(run.id) })) };
  }

  /** Every image can be pulled but `missing`. */
  override async pullImage(name: string): Promise<void> {
    this.#print(`pull ${name}`);
    if (name.includes('missing')) throw new Error('not found');
    await super.pullImage(name);
  }

  override runSandbox(...sandbox: Parameters<SimulatedRuntime['runSandbox']>): Promise<void> {
    this.#print('run sandbox');
    return super.runSandbox(...sandbox);
  }

  override stopSandbox(id: string): Promise<void> {
    this.#print('stop sandbox');
    return super.stopSandbox(id);
  }

  override removeSandbox(id: string): Promise<void> {
    this.#print('remove sandbox');
    return super.removeSandbox(id);
  }

  override async createContainer(...container: Parameters<Runtime['createContainer']>): Promise<string> {
    const id = await super.createContainer(...container);
    this.#names.set(id, container[1].metadata.name);
    return id;
  }

  override async startContainer(id: string): Promise<void> {
    this.#print(`start ${this.#names.get(id)}`);
    this.#runs.set(id, { state: 'running', startedAt: Date.now() });
  }

  /** The container ignores the signal, unless the transcript ends it. */
  override async stopContainer(id: string, graceSeconds = 0): Promise<void> {
    if (this.#runs.get(id)?.state !== 'running') return;
    this.#print(`stop ${this.#names.get(id)} within ${graceSeconds}s`);
    const kill = setTimeout(() => this.#end(id, KILLED), graceSeconds * 1000);
    await new Promise<void>((ended) => this.#stopping.set(id, ended));
    clearTimeout(kill);
  }

  override removeContainer(id: string): Promise<void> {
    this.#print(`remove ${this.#names.get(id)}`);
    return super.removeContainer(id);
  }

  async #end(id: string, exitCode: number): Promise<void> {
    const reason = exitCode === 0 ? 'Completed' : 'Error';
    this.#runs.set(id, { ...this.#runs.get(id), state: 'exited', finishedAt: Date.now(), exitCode, reason });
    this.#stopping.get(id)?.();
    for (const podUid of await this.listPodUids()) this.#onExit(podUid);
  }
}
