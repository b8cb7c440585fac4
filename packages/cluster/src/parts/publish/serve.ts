import { once } from 'node:events';
import { createServer } from 'node:http';
import { messageOf } from '@coracle/api';
import { Forwarder, type ForwardingPlan } from './forwarder.ts';

export type { ForwardingPlan } from './forwarder.ts';

/**
 * Forwards ports until the process ends. On loopback, `controlPort` answers once they are all open, and a POST there has
 * the plan read again. The request carries no plan, so whoever sends it can change nothing.
 */
export async function serveForwarder(readPlan: () => ForwardingPlan, controlPort: number): Promise<void> {
  const forwarder = new Forwarder((message) => console.error(`${new Date().toISOString()} ${message}`));
  const reload = () => forwarder.apply(readPlan());
  let applied = reload();
  await applied;

  const control = createServer((request, response) => {
    if (request.method === 'POST') applied = applied.then(reload, reload);
    applied.then(
      () => response.end('ok'),
      (error) => response.writeHead(500).end(messageOf(error)),
    );
  });
  await once(control.listen(controlPort, '127.0.0.1'), 'listening');
}
