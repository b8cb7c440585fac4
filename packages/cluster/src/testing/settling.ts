// A cluster is at rest if every component has seen all writes up to some point and has nothing left to do, and nobody
// has written since. The API server tells the point, and each component is asked in turn.
import { Agent } from 'node:http';
import { type Busy, messageOf, type Progress, SETTLE_PATH, TESTING_PATHS } from '@coracle/api';
import { type Client, pause, type Settle } from '@coracle/client';
import { OPTIONAL_COMPONENTS } from '../parts/control-plane.ts';
import { nodeAddress } from '../parts/folder/ranges.ts';
import type { LocalCluster } from '../parts/local-cluster.ts';
import { AGENT_HEALTH_PORT } from '../parts/nodes/components.ts';
import { SIMULATOR_NAME } from '../parts/nodes/simulated.ts';
import { ask } from '../parts/supervisor/probe.ts';
import { startTimeoutMs } from '../parts/supervisor/start-timeout.ts';
import { ClusterError } from '../system/cluster-error.ts';

export interface SettleOptions {
  /** How long to wait before throwing a `NotSettledError`. By default a minute. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export class NotSettledError extends ClusterError {
  override readonly name = 'NotSettledError';
  /** What was still going on, as `COMPONENT: WHAT`. */
  readonly busy: readonly string[];

  constructor(timeoutMs: number, busy: readonly string[]) {
    super([`The cluster has not settled in ${timeoutMs / 1000} s. Still busy:`, ...busy].join('\n  '));
    this.busy = busy;
  }
}

type Report = Progress & Busy;

const DEFAULT_TIMEOUT_MS = 60_000;
/** A component answers within moments even when it is busy, so this allows only for a machine that stalls. */
const ANSWER_TIMEOUT_MS = 30_000;
/** Asking takes the processor from the work, so the pauses between rounds grow with the time waited. */
const [PAUSE_SHARE, LONGEST_PAUSE_MS] = [0.05, 100];

/** A connection that a component has just closed costs one more round. */
const agent = new Agent({ keepAlive: true });

function healthAddresses(cluster: LocalCluster): [string, string][] {
  const { without, simulatedNodes, nodes } = cluster.config;
  const local: string[] = OPTIONAL_COMPONENTS.filter((name) => !without.includes(name));
  if (simulatedNodes > 0) local.push(SIMULATOR_NAME);
  return [
    ...local.map((name): [string, string] => [name, `127.0.0.1:${cluster.port(name)}`]),
    ...nodes
      .filter(({ stopped }) => !stopped)
      .map(({ name, host }): [string, string] => [
        `nodeagent/${name}`,
        `${nodeAddress(cluster.ranges, host)}:${AGENT_HEALTH_PORT}`,
      ]),
  ];
}

async function askComponent(address: string, progress: Progress): Promise<string[]> {
  try {
    const options = { method: 'POST', agent, signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) };
    const { status, body } = await ask(`http://${address}${SETTLE_PATH}`, options, JSON.stringify(progress));
    return status === 200 ? (JSON.parse(body) as Busy).busy : [body.trim()];
  } catch (error) {
    return [`it does not answer (${messageOf(error)})`];
  }
}

/** `settled()` and `reset()` for a cluster whose components run with `--testing`. */
export class Settler {
  readonly #cluster: () => LocalCluster;
  readonly #client: Client;
  readonly #settleHere: Settle;
  #resetting: Promise<unknown> = Promise.resolve();

  /** `settleHere` speaks for this process. */
  constructor(cluster: () => LocalCluster, client: Client, settleHere: Settle) {
    this.#cluster = cluster;
    this.#client = client;
    this.#settleHere = settleHere;
  }

  async settled(options: SettleOptions = {}): Promise<void> {
    await this.#resetting;
    await this.#settleFrom(await this.#call('progress'), options);
  }

  /** Like `settled`, with the patience that a start has. The garbage collector may go on listing every kind. */
  async started(): Promise<void> {
    await this.#settleFrom(await this.#call('progress'), { timeoutMs: startTimeoutMs() }, true);
  }

  /** Makes the present state the one that `reset` gives back. */
  async save(): Promise<void> {
    await this.#call('save');
  }

  reset(options: SettleOptions = {}): Promise<void> {
    const reset = this.#resetting.then(() => this.#reset(options));
    // Its own caller hears of a failure.
    this.#resetting = reset.catch(() => {});
    return reset;
  }

  async #reset(options: SettleOptions): Promise<void> {
    let resumed: Report;
    try {
      await this.#settleFrom(await this.#call('restore'), options);
    } finally {
      resumed = await this.#call('resume');
    }
    await this.#settleFrom(resumed, options);
  }

  async #settleFrom(
    first: Report,
    { timeoutMs = DEFAULT_TIMEOUT_MS, signal }: SettleOptions,
    isNew = false,
  ): Promise<void> {
    const began = performance.now();
    const addresses = healthAddresses(this.#cluster());
    for (let report = first, isOverdue = false; ; ) {
      const progress = { ...report, isNew };
      const answers = await Promise.all([
        ...addresses.map(async ([name, address]) => labelled(name, await askComponent(address, progress))),
        this.#settleHere(progress).then((busy) => labelled('this process', busy)),
      ]);
      report = await this.#call('progress');
      const written = Object.keys(report.versions).filter((name) => report.versions[name] !== progress.versions[name]);
      const busy = [...labelled('apiserver', report.busy), ...answers.flat()];
      if (report.state !== progress.state) busy.push(`apiserver: there are new writes to ${written.join(', ')}`);
      if (busy.length === 0) return;
      signal?.throwIfAborted();
      // One whole round comes after the deadline, so that a stall of this process is not blamed on the cluster.
      if (isOverdue) throw new NotSettledError(timeoutMs, busy);
      const waited = performance.now() - began;
      isOverdue = waited > timeoutMs;
      await pause(Math.min(waited * PAUSE_SHARE, LONGEST_PAUSE_MS));
    }
  }

  #call(action: keyof typeof TESTING_PATHS): Promise<Report> {
    return this.#client.request<Report>('POST', TESTING_PATHS[action]);
  }
}

const labelled = (name: string, busy: string[]) => busy.map((what) => `${name}: ${what}`);
