// A pod's logs come through the API server. Where that fails, those on a local node's disk are read instead.
import { join } from 'node:path';
import { Nodes, type Pod, Pods } from '@coracle/api';
import { type Client, objectPath } from '@coracle/client';
import { type DataFolder, isAmongRootsFiles, listIfPresent } from '@coracle/cluster';
import { everyObject } from './objects.ts';
import type { Output } from './output.ts';
import { fromWholeLine, tailOf, tailOfFiles } from './tail.ts';

export const SILENCE_MS = 30_000;
const MAX_LINES = 50_000;

interface Run {
  namespace: string;
  pod: string;
  container: string;
  previous: boolean;
}

const fileOf = ({ namespace, pod, container, previous }: Run) => [
  'pods',
  namespace,
  pod,
  `${container}${previous ? '.previous' : ''}.log`,
];

/** Those that have started, and so have a log. */
function runsOf({ metadata: { namespace = '', name: pod }, status }: Pod): Run[] {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = status;
  return [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses].flatMap(
    ({ name: container, state, lastState }) => {
      const [hasRun, hasRunBefore] = [state?.running ?? state?.terminated, lastState?.terminated];
      const run = (previous: boolean) => ({ namespace, pod, container, previous });
      return [...(hasRun || hasRunBefore ? [run(false)] : []), ...(hasRunBefore ? [run(true)] : [])];
    },
  );
}

export class PodLogs {
  readonly #output: Output;
  readonly #written = new Set<string>();
  readonly #failures = new Map<string, unknown>();
  #hasAskedAll = false;

  constructor(output: Output) {
    this.#output = output;
  }

  /** The nodes are asked side by side, so one that hangs holds up no other. */
  async fetch(client: Client): Promise<void> {
    const { items: nodes } = await client.list(Nodes, { labelSelector: '!coracle.dev/simulated', metadataOnly: true });
    const runs = new Map(nodes.map(({ metadata }): [string, Run[]] => [metadata.name, []]));
    await this.#output.attempt('the logs of some pods', async () => {
      for await (const pod of everyObject(client, Pods)) runs.get(pod.spec.nodeName ?? '')?.push(...runsOf(pod));
    });
    await Promise.all([...runs.values()].map((ofNode) => this.#fetchFromNode(client, ofNode)));
    this.#hasAskedAll = true;
  }

  async #fetchFromNode(client: Client, runs: readonly Run[]): Promise<void> {
    let outage: unknown;
    for (const run of runs) {
      if (this.#output.isFull) return;
      const start = performance.now();
      try {
        if (outage) throw outage;
        this.#write(run, await fetchLog(client, run));
      } catch (error) {
        this.#failures.set(fileOf(run).join('/'), error);
        // A node that is slow to fail would use up all the time.
        if (performance.now() - start > SILENCE_MS / 2) outage = error;
      }
    }
  }

  /** Adds what the API did not give, and lists what is missing still. */
  async readFromDisks(folder: DataFolder): Promise<void> {
    // Only root may read them, which is no lack if the API gave every log.
    if (this.#hasAskedAll && this.#failures.size === 0 && isAmongRootsFiles(folder.path('nodes'))) return;
    for (const node of (await this.#output.attempt("the nodes' disks", () => listIfPresent(folder.path('nodes')))) ??
      [])
      await this.#output.attempt(`the pods' logs on the disk of ${node}`, async () => {
        for (const { run, files } of runsOnDisk(folder.path('nodes', node, 'pod-logs'))) {
          if (this.#written.has(fileOf(run).join('/')) || this.#output.isFull) continue;
          await this.#output.attempt(fileOf(run).join('/'), async () =>
            this.#write(run, withoutFraming(await tailOfFiles(files))),
          );
        }
      });
    for (const [file, error] of this.#failures) if (!this.#written.has(file)) this.#output.lacks(file, error);
  }

  #write(run: Run, text: string): void {
    this.#output.write(fileOf(run), text);
    this.#written.add(fileOf(run).join('/'));
  }
}

async function fetchLog(client: Client, { namespace, pod, container, previous }: Run): Promise<string> {
  const query = { container, previous, timestamps: true, tailLines: MAX_LINES };
  const text = await tailOf(
    await client.stream(objectPath(Pods, { namespace, name: pod }, 'log'), { query, timeoutMs: SILENCE_MS }),
  );
  return text.split('\n').length > MAX_LINES ? fromWholeLine(text) : text;
}

/** The runtime writes `NAMESPACE_POD_UID/CONTAINER/ATTEMPT.log`, and the agent rotates that to `ATTEMPT.log.TIME`. */
function* runsOnDisk(root: string): Generator<{ run: Run; files: string[] }> {
  for (const name of listIfPresent(root)) {
    const [, namespace, pod] = /^([^_]+)_([^_]+)_[^_]+$/.exec(name) ?? [];
    if (!namespace || !pod) continue;
    for (const container of listIfPresent(join(root, name))) {
      const logs = listIfPresent(join(root, name, container)).filter((file) => /^\d+\.log/.test(file));
      const attempts = [...new Set(logs.map((file) => Number.parseInt(file, 10)))].sort((a, b) => b - a);
      for (const [age, attempt] of attempts.slice(0, 2).entries()) {
        const current = `${attempt}.log`;
        const files = [...logs.filter((file) => file.startsWith(`${current}.`)), current];
        const run = { namespace, pod, container, previous: age > 0 };
        yield { run, files: files.map((file) => join(root, name, container, file)) };
      }
    }
  }
}

/** A stored line is `TIME STREAM F|P TEXT`, where P marks a part of a longer line. This gives what the API would. */
export function withoutFraming(log: string): string {
  let isContinued = false;
  return log.replace(/^(\S+) std(?:out|err) ([FP]) ([^\n]*)\n?/gm, (_, time, tag, text) => {
    const start = isContinued ? '' : `${time} `;
    isContinued = tag === 'P';
    return `${start}${text}${isContinued ? '' : '\n'}`;
  });
}
