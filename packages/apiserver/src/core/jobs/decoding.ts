// The main thread's side of the decoding thread, which reads the bodies that take too long to read between requests.
// It also writes long answers as YAML.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { ApiError, badRequest } from '@coracle/api';
import type { Decoded, DecodingJob } from '@coracle/schema';
import { KeyedMutex } from '../request/keyed-mutex.ts';

export type ThreadJob = DecodingJob | { format: 'answer'; body: Uint8Array };
/** `text` is JSON for a body, and YAML for an answer. */
type Result = { text: string; duplicates: string[] };
export type Outcome = Result | { refusal: Pick<ApiError, 'code' | 'reason' | 'message'> };

const RESOURCE_LIMITS = { maxOldGenerationSizeMb: 230, maxYoungGenerationSizeMb: 16 };
const DEADLINE_SECONDS = 60;
/** Its memory goes with it. */
const IDLE_MS = 1000;

const locks = new KeyedMutex();
let thread: Worker | undefined;
let retirement: NodeJS.Timeout | undefined;

export async function decodeOnThread(job: DecodingJob, user: string): Promise<Decoded> {
  const { text, duplicates } = await inTurn(job, user);
  return { json: text, duplicates };
}

export async function yamlOnThread(json: Buffer, user: string): Promise<string> {
  // A view would take its whole buffer along, which may be a page from etcd.
  return (await inTurn({ format: 'answer', body: new Uint8Array(json) }, user)).text;
}

/** Only one job of each user waits for the thread, so users take turns. */
function inTurn(job: ThreadJob, user: string): Promise<Result> {
  return locks.withLock(`user/${user}`, () => locks.withLock('thread', () => run(job)));
}

async function run(job: ThreadJob): Promise<Result> {
  clearTimeout(retirement);
  // The build puts this file beside the server's own.
  thread ??= new Worker(new URL('decoding-thread.cjs', import.meta.url), { resourceLimits: RESOURCE_LIMITS }).on(
    'error',
    retire,
  );
  thread.postMessage(job);
  const signal = AbortSignal.timeout(DEADLINE_SECONDS * 1000);
  const outcome = await once(thread, 'message', { signal }).then(
    ([message]): Outcome => message,
    (error) => {
      retire();
      throw explain(error);
    },
  );
  retirement = setTimeout(retire, IDLE_MS);
  if ('text' in outcome) return outcome;
  throw new ApiError(outcome.refusal.code, outcome.refusal.reason, outcome.refusal.message);
}

function retire(): void {
  void thread?.terminate();
  thread = undefined;
}

function explain(error: NodeJS.ErrnoException): Error {
  const tooCostly = (cost: string) => badRequest(`the body takes more than ${cost} to read: send it as JSON`);
  if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') return tooCostly(`${RESOURCE_LIMITS.maxOldGenerationSizeMb} MB`);
  return error.code === 'ABORT_ERR' ? tooCostly(`${DEADLINE_SECONDS} s`) : error;
}
