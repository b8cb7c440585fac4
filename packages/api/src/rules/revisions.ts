import type { Int64, KubeObject } from '../objects/objects.ts';

export const DEPLOYMENT_REVISION = 'deployment.kubernetes.io/revision';

/** The number of a Deployment's ReplicaSet, or 0. Anyone may set it, to any 64-bit integer. */
export function deploymentRevision(set: KubeObject | undefined): bigint {
  const text = set?.metadata.annotations?.[DEPLOYMENT_REVISION] ?? '';
  return /^-?\d{1,19}$/.test(text) ? BigInt(text) : 0n;
}

/** For sorting, the lower first. */
export const compareInt64 = (a: Int64, b: Int64): number => Number(a > b) - Number(a < b);
