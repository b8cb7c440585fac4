// An operator that is refused often cannot say so in the status. The journal knows which change its requests answered.
import { type KubeObject, type RefusedRequest, splitApiVersion } from '@coracle/api';
import type { Finding } from '../diagnosis.ts';
import type { Facts } from '../observe/facts.ts';
import { explainRefusal, isChange } from './request.ts';

/** Controllers try again at ever longer intervals, up to about a quarter of an hour. */
const RETRY_MS = 20 * 60_000;
/** A status that says all is well is overruled only by a refusal that goes on. */
const ONGOING_MS = 60_000;

export function refusedOperator(object: KubeObject, facts: Facts, { saysGood = false } = {}): Finding[] {
  const { uid, creationTimestamp } = object.metadata;
  const uids = new Set([uid, ...facts.childrenOf(object).map(({ metadata }) => metadata.uid)]);
  const since = Math.max(Date.parse(creationTimestamp), facts.now - (saysGood ? ONGOING_MS : RETRY_MS));
  return (facts.refusals ?? [])
    .filter(
      ({ time, code, resource }) => time >= since && [400, 403, 404, 422, 500].includes(code) && resource !== 'events',
    )
    .filter((each) => !saysGood || (isChange(each) && each.count > 1))
    .filter((each) => each.causeUids?.some((cause) => uids.has(cause)) || isOperatorsOwn(each, object))
    .map((refusal) => {
      const finding = explainRefusal(refusal);
      const times = refusal.count > 1 ? ` ${refusal.count} times` : '';
      const message = `Its controller, as ${refusal.user}, was refused${times}. ${finding.message}`;
      return { ...finding, message, isFinal: false };
    });
}

/** For an operator that names no cause: a write to this object's status, or a service account's attempts to follow its kind. */
function isOperatorsOwn(refusal: RefusedRequest, object: KubeObject): boolean {
  const { apiVersion, kind, metadata } = object;
  const { group, resource, subresource, namespace, name, verb, user, count } = refusal;
  const singular = kind.toLowerCase();
  const isOfKind = [singular, `${singular}s`, `${singular}es`, singular.replace(/y$/, 'ies')].includes(resource);
  if (!isOfKind || group !== splitApiVersion(apiVersion).group) return false;
  const isInNamespace = namespace === (metadata.namespace ?? '');
  if (isChange(refusal)) return isInNamespace && name === metadata.name && subresource === 'status' && count > 1;
  const hasNoStatus = !('status' in object);
  const follows = /^(list|watch)$/.test(verb) && (isInNamespace || !namespace);
  return hasNoStatus && follows && count > 1 && user.startsWith('system:serviceaccount:');
}
