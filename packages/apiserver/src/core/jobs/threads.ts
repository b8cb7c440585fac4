// The main thread's side of the threads that run long jobs.
import { on } from 'node:events';
import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import { ApiError } from '@coracle/api';
import type { Decide } from '@coracle/api/access';
import { KeyedMutex } from '../request/keyed-mutex.ts';
import { type Order, type Report, TooCostly } from './job.ts';
import { afterRunningFor } from './processor-time.ts';

/** A user has one job at a time, so no one user can occupy both. */
const MAX_THREADS = 2;
const DEADLINE_SECONDS = 20;
/** A thread's memory goes with it. */
const IDLE_MS = 5000;
/** Far above what a job is allowed, because reaching it in one large allocation ends the whole process. */
const RESOURCE_LIMITS = { maxOldGenerationSizeMb: 640, maxYoungGenerationSizeMb: 16 };

/** How a thread, which cannot wait for a promise in the middle of an expression, gets the authorizer's answers. */
export interface AnswerLine {
  readonly port: MessagePort;
  /** Holds 1 once an answer is in the port. */
  readonly isAnswered: Int32Array;
}

class Thread {
  #running: { worker: Worker; line: AnswerLine } | undefined;
  #retirement: NodeJS.Timeout | undefined;

  async run(order: Order, decide: Decide, signal: AbortSignal): Promise<unknown> {
    clearTimeout(this.#retirement);
    this.#running ??= this.#start();
    const { worker, line } = this.#running;
    try {
      worker.postMessage(order);
      for await (const [message] of on(worker, 'message', { signal })) {
        const report: Report = message;
        if ('tooCostly' in report) throw new TooCostly(report.tooCostly);
        if ('output' in report) {
          this.#retirement = setTimeout(() => this.#stop(), IDLE_MS).unref();
          return report.output;
        }
        line.port.postMessage(decide(...report.question));
        Atomics.store(line.isAnswered, 0, 1);
        Atomics.notify(line.isAnswered, 0);
      }
    } catch (error) {
      this.#stop();
      throw error;
    }
  }

  #start() {
    const { port1, port2 } = new MessageChannel();
    const isAnswered = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const workerData: AnswerLine = { port: port2, isAnswered };
    // The build puts this file beside the server's own.
    const script = new URL('rules-thread.cjs', import.meta.url);
    const worker = new Worker(script, { workerData, transferList: [port2], resourceLimits: RESOURCE_LIMITS });
    // The job that is running reports the error.
    worker.on('error', () => this.#running?.worker === worker && this.#stop());
    return { worker, line: { port: port1, isAnswered } };
  }

  #stop(): void {
    void this.#running?.worker.terminate();
    this.#running = undefined;
  }
}

const users = new KeyedMutex();
const free = Array.from({ length: MAX_THREADS }, () => new Thread());
const waiting: ((thread: Thread) => void)[] = [];

/** The order is written only when its turn comes, so a job that waits takes no more memory. */
export function runOnThread(
  writeOrder: () => Promise<Order>,
  decide: Decide,
  user: string,
  clientGone: AbortSignal | undefined,
): Promise<unknown> {
  return users.withLock(user, async () => {
    const thread = free.pop() ?? (await new Promise<Thread>((resolve) => waiting.push(resolve)));
    const stop = new AbortController();
    const abandon = () => stop.abort(new ApiError(504, 'Timeout', 'the request ended before its checks did'));
    const giveUp = () => stop.abort(new TooCostly(`took more than ${DEADLINE_SECONDS} s`));
    const isOver = afterRunningFor(DEADLINE_SECONDS * 1000);
    const deadline = setInterval(() => isOver() && giveUp(), 250);
    if (clientGone?.aborted) abandon();
    clientGone?.addEventListener('abort', abandon);
    try {
      stop.signal.throwIfAborted();
      return await thread.run(await writeOrder(), decide, stop.signal);
    } catch (error) {
      throw stop.signal.reason ?? error;
    } finally {
      clearInterval(deadline);
      clientGone?.removeEventListener('abort', abandon);
      const next = waiting.shift();
      if (next) next(thread);
      else free.push(thread);
    }
  });
}
