import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Service, Services, SIMULATED_LABEL } from '@coracle/api';
import { type Environment, type Informer, trackActivity } from '@coracle/client';
import type { NodeSettings } from '../model/settings.ts';
import { tokenBucket } from '../system/token-bucket.ts';
import { startSimulatedNode } from './node.ts';

const SUFFIX = '.kubeconfig';
const STARTED_AT_ONCE = 16;
/** Shared out among the nodes. More would only wait in the API server's queues, until they time out. */
const REQUESTS_AT_ONCE = 128;
/** For all the nodes together. Each pod's start is three Events, which cost more than the pod does. */
const [EVENTS_PER_SECOND, EVENT_BURST] = [20, 2000];

/** From a range that is kept for documentation, so that nothing can answer there. */
const NODE_IP = '192.0.2.1';

/** Runs one agent for each NAME.kubeconfig in the folder, each under its own identity. */
export async function startSimulatedNodes(
  folder: string,
  shared: Omit<NodeSettings, 'name' | 'ip' | 'port'>,
  connect: (kubeconfig: string, requestsAtOnce?: number) => Promise<Environment>,
): Promise<void> {
  const files = readdirSync(folder).filter((file) => file.endsWith(SUFFIX));
  if (files.length === 0) throw new Error(`${folder} holds no NAME${SUFFIX} file`);
  const labels = { ...shared.labels, [SIMULATED_LABEL]: 'true' };
  let eventAllowance = tokenBucket(EVENTS_PER_SECOND, EVENT_BURST);
  const allowNormalEvent = () => eventAllowance();
  trackActivity(undefined, {
    forget() {
      eventAllowance = tokenBucket(EVENTS_PER_SECOND, EVENT_BURST);
    },
  });
  let services: Informer<Service> | undefined;

  async function start(file: string, index: number): Promise<void> {
    const name = basename(file, SUFFIX);
    const environment = await connect(join(folder, file), Math.ceil(REQUESTS_AT_ONCE / files.length));
    services ??= environment.informers.of(Services);
    // With its controller switched off, a node gets no range. This one is kept for benchmarks.
    const spare = `198.${18 + ((index >> 8) % 2)}.${index % 256}.0/24`;
    const settings = { ...shared, name, labels, ip: NODE_IP, port: 0 };
    await startSimulatedNode(environment, { settings, services, allowNormalEvent }, spare);
  }

  const queue = files.entries();
  const startInTurn = async () => {
    for (const [index, file] of queue) await start(file, index);
  };
  await Promise.all(Array.from({ length: STARTED_AT_ONCE }, startInTurn));
}
