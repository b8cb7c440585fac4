// Loaded on the first scrape. The queues keep plain totals, so nothing is paid for metrics until then.

import { runningQueues, type WorkQueue } from '@coracle/client';
import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client';

export const registry = new Registry();
collectDefaultMetrics({ register: registry });

function perQueue(
  Metric: typeof Counter | typeof Gauge,
  name: string,
  help: string,
  read: (queue: WorkQueue) => number,
) {
  const metric: Counter | Gauge = new Metric({
    name,
    help,
    labelNames: ['name'],
    registers: [registry],
    collect() {
      metric.reset();
      for (const queue of runningQueues) metric.inc({ name: queue.name }, read(queue));
    },
  });
}

perQueue(Gauge, 'workqueue_depth', 'Keys waiting for a turn.', (queue) => queue.depth);
perQueue(Counter, 'workqueue_turns_total', 'Turns taken.', (queue) => queue.totals.turns);
perQueue(Counter, 'workqueue_retries_total', 'Turns that failed and were retried.', (queue) => queue.totals.failures);
perQueue(Counter, 'workqueue_work_seconds_total', 'Time spent in turns.', (queue) => queue.totals.seconds);
