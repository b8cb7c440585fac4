// Refused requests as entries in a list of what is stuck. They left no object behind that could stand for them.
import type { RefusedRequest } from '@coracle/api';
import type { Diagnosis } from '../diagnosis.ts';
import { conclude } from './diagnose.ts';
import { explainRefusal, isChange } from './request.ts';

/** A refused change stands for this long, unless its author gets another through. */
export const REFUSAL_STANDS_MS = 10 * 60_000;

export function describeRequest(
  { isOwn, user, verb, name, resource, time, count, gate }: RefusedRequest,
  now: number,
): string {
  const whose = isOwn ? 'Your request' : `A request by ${gate === 'authentication' ? 'an unknown user' : user}`;
  const what = name || `${resource} (whose name was never read)`;
  const seconds = Math.max(0, Math.round((now - time) / 1000));
  return `${whose} to ${verb} ${what} was refused ${seconds} s ago${count > 1 ? ` (${count} times)` : ''}.`;
}

export function diagnoseRefusal(refusal: RefusedRequest, subject: string, now: number): Diagnosis {
  return { ...conclude(subject, refusal.namespace, [explainRefusal(refusal)]), notes: [describeRequest(refusal, now)] };
}

/** Whether somebody is likely still to be waiting for this request to go through. */
export function stands(refusal: RefusedRequest, now: number): boolean {
  const { time, user, reason, code, count, gate, resource } = refusal;
  if (time < now - REFUSAL_STANDS_MS || reason === 'AlreadyExists' || resource === 'events') return false;
  // What the cluster's own controllers are refused shows on the workload that they act for.
  if (/^system:(kube-|apiserver$|node:|serviceaccount:kube-system:.*-controller$)/.test(user)) return false;
  const isProgram = user.startsWith('system:serviceaccount:');
  if (!isChange(refusal)) return isProgram && gate === 'authorization' && count > 1;
  return !(isProgram && code === 409);
}
