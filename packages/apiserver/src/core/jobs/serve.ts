// A thread's own side of threads.ts.
import { getHeapStatistics } from 'node:v8';
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { parseJson } from '@coracle/api';
import type { Decide } from '@coracle/api/access';
import { type Supervisor, supervised } from '@coracle/cel';
import { type Job, type Order, type Report, TooCostly } from './job.ts';
import type { AnswerLine } from './threads.ts';

const MAX_MEGABYTES = 160;
const MS_BETWEEN_WEIGHINGS = 2;

type AnyJob = Job<unknown, never, unknown>;

const send = (report: Report) => parentPort?.postMessage(report);

export function serveJobs(jobs: readonly AnyJob[]): void {
  // What is compiled from rules lives as long as they do, and the next job often has the same.
  let last: { text: string; rules: unknown } | undefined;

  parentPort?.on('message', async (order: Order) => {
    const job = jobs.find(({ name }) => name === order.name);
    if (!job) throw new Error(`the thread has no job named ${order.name}`);
    if (last?.text !== order.rules) last = { text: order.rules, rules: parseJson(order.rules) };
    const run = await job.prepare(last.rules);
    try {
      // `runJob` checked the input's type against the job's.
      send({ output: supervised(whileSmall(), () => run(parseJson(order.input) as never, askMainThread)) });
    } catch (error) {
      if (!(error instanceof TooCostly)) throw error;
      send({ tooCostly: error.message });
    }
  });
}

function whileSmall(): Supervisor {
  let nextWeighing = 0;
  return () => {
    if (performance.now() < nextWeighing) return undefined;
    nextWeighing = performance.now() + MS_BETWEEN_WEIGHINGS;
    const { used_heap_size: heap, external_memory: buffers } = getHeapStatistics();
    return heap + buffers > MAX_MEGABYTES * 2 ** 20 ? new TooCostly(`took more than ${MAX_MEGABYTES} MB`) : undefined;
  };
}

const askMainThread: Decide = (...question) => {
  const { port, isAnswered }: AnswerLine = workerData;
  Atomics.store(isAnswered, 0, 0);
  send({ question });
  // The wake-up for the last answer can come late, and wake this wait.
  while (Atomics.load(isAnswered, 0) === 0) Atomics.wait(isAnswered, 0, 0);
  return receiveMessageOnPort(port)?.message;
};
