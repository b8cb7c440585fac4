// Many writes change nothing: an operator may state its whole intent at every turn, or create what it knows to exist.
// Only those that change something keep a cluster from rest, and only those are worth a fault.
import { equalJson, isDeleting, isPlainObject, type KubeObject, objectKey, parseJson } from '@coracle/api';
import { ANY_OBJECT, type Write } from '../faults/fault.ts';
import { contentOf, isBuiltIn, withoutTimes } from '../state/essence.ts';
import { mismatches, patternOf } from '../state/pattern.ts';
import type { Call } from './call.ts';
import type { Answer } from './proxy.ts';

export interface Change extends Omit<Write, 'step'> {
  isUpdate: boolean;
  /** It changed nothing but times. */
  isHeartbeat: boolean;
  /** The fields that an update changed. */
  paths: string[];
}

/** What a write is aimed at, just before it: an object, a collection's list, or nothing. */
export type Before = (KubeObject & { items?: KubeObject[] }) | undefined;

export const targetOf = ({ resource, subresource }: Call): string =>
  subresource ? `${resource}/${subresource}` : resource;

/** A create's path names no object. */
export const objectOf = (call: Call): string => (call.name ? objectKey(call) : ANY_OBJECT);

export const isDeletion = ({ verb }: Call): boolean => verb.startsWith('delete');

/** What a write changed, if anything. With no answer yet, a deletion is taken to succeed. */
export function changeOf(call: Call, before: Before, answer?: Answer): Change | undefined {
  if (answer && answer.code >= 300) return undefined;
  const after = objectIn(answer);
  const object = objectOf({ ...call, name: call.name || (after?.metadata.name ?? '') });
  const change = { verb: call.verb, resource: targetOf(call), object, isUpdate: false, isHeartbeat: false, paths: [] };

  if (isDeletion(call)) return before && !isDeleting(before) && before.items?.length !== 0 ? change : undefined;
  if (!before || !after) return change;

  // The cluster may have written a status in between. A client may also ask for an answer with metadata alone.
  const withStatus = call.subresource !== '' || !isBuiltIn(call.resource);
  const { apiVersion, kind, metadata } = after;
  const isPartial = kind !== before.kind;
  const old = contentOf(isPartial ? { apiVersion, kind, metadata: before.metadata } : before, { withStatus });
  const now = contentOf(isPartial ? { apiVersion, kind, metadata } : after, { withStatus });
  if (equalJson(old, now)) return undefined;
  const paths = mismatches(patternOf(old), now).map(({ path }) => path);
  return { ...change, isUpdate: true, isHeartbeat: equalJson(withoutTimes(old), withoutTimes(now)), paths };
}

export function objectIn(answer: Answer | undefined): KubeObject | undefined {
  if (!answer?.headers['content-type']?.includes('json')) return undefined;
  const value = parseJson(answer.body.toString());
  // What the API server sends with metadata, other than a Status, is an object.
  const isObject = isPlainObject(value) && isPlainObject(value.metadata) && value.kind !== 'Status';
  return isObject ? (value as unknown as KubeObject) : undefined;
}
