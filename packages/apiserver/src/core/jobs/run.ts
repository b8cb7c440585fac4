import { stringifyJson } from '@coracle/api';
import type { Decide } from '@coracle/api/access';
import { type Supervisor, supervised } from '@coracle/cel';
import type { Requester } from '@coracle/kinds';
import type { Authorizer } from '../request/interfaces.ts';
import type { Job } from './job.ts';
import { afterRunningFor } from './processor-time.ts';
import { runOnThread } from './threads.ts';
import { inTimeSlice } from './time-slice.ts';

/** How long a job may keep other requests waiting, and the largest step that fits in that time. */
const BRIEF_MS = 40;
const BRIEF_UNITS = 50_000;

const notBrief = new Error('the job is too long for the main thread');

export interface Caller {
  /** Absent when the server itself writes. */
  readonly request?: Requester | undefined;
  readonly authorizer?: Authorizer;
}

/** Nearly every job is brief, and runs at once. The others start again on a thread, and may throw `TooCostly`. */
export async function runJob<Rules, Input, Output>(
  job: Job<Rules, Input, Output>,
  rules: Rules,
  input: Input,
  { request, authorizer }: Caller,
): Promise<Output> {
  const decide: Decide = (user, attributes) => authorizer?.decide(user, attributes) ?? { allowed: false };
  const run = await job.prepare(rules);
  await request?.giveWay();
  try {
    return await inTimeSlice(() => supervised(whileBrief(), () => run(input, decide)));
  } catch (error) {
    if (error !== notBrief) throw error;
  }
  request?.expectLongWork();
  const order = () => inTimeSlice(() => ({ name: job.name, rules: stringifyJson(rules), input: stringifyJson(input) }));
  // The thread runs the job of the same name.
  return (await runOnThread(order, decide, request?.user.username ?? '', request?.signal)) as Output;
}

function whileBrief(): Supervisor {
  const isOver = afterRunningFor(BRIEF_MS);
  return (nextStep) => (nextStep > BRIEF_UNITS || isOver() ? notBrief : undefined);
}
