import { isPlainObject, type Pod, ServiceAccounts, type Volume } from '@coracle/api';
import { isMirrorPod } from '@coracle/kinds';
import { referencesOf } from '../../../core/authorization/pod-references.ts';
import type { Store } from '../../../core/storage/format/store.ts';
import { type Plugin, refuse, type Write } from '../chain/plugin.ts';

const ENFORCE = 'kubernetes.io/enforce-mountable-secrets';

/** A mirror pod names no credentials, and an account may limit its pods to the Secrets that it lists. */
export function secretReferences(store: Store): Plugin<Write<Pod>> {
  function accountFault({ namespace, object: pod, oldObject: old }: Write<Pod>): string | undefined {
    const name = pod.spec.serviceAccountName ?? '';
    const account = store.get(ServiceAccounts, namespace, name)?.object;
    if (!account || !/^(1|t|true)$/i.test(account.metadata.annotations?.[ENFORCE] ?? '')) return undefined;
    const mountable = new Set([...namesOf(account.secrets), ...(old ? mountedSecrets(old) : [])]);
    const pullable = new Set([...namesOf(account.imagePullSecrets), ...namesOf(old?.spec.imagePullSecrets)]);
    const unlisted =
      mountedSecrets(pod).find((secret) => !mountable.has(secret)) ??
      namesOf(pod.spec.imagePullSecrets).find((secret) => !pullable.has(secret));
    return unlisted && `secret "${unlisted}" is not allowed because service account ${name} does not reference it`;
  }

  return {
    name: 'ServiceAccount',
    targets: ['CREATE pods', 'UPDATE pods/ephemeralcontainers'],
    // As in Kubernetes, a mirror pod hears of this before its validation, and again in case a webhook has added some.
    mutate(admission) {
      const fault = isMirrorPod(admission.object) && mirrorFault(admission.object);
      if (fault) throw refuse(admission, fault);
      return undefined;
    },
    validate(admission) {
      const fault = isMirrorPod(admission.object) ? mirrorFault(admission.object) : accountFault(admission);
      if (fault) throw refuse(admission, fault);
    },
  };
}

function mirrorFault(pod: Pod): string | undefined {
  const { serviceAccountName, imagePullSecrets, volumes = [] } = pod.spec;
  if (serviceAccountName) return 'a mirror pod may not reference service accounts';
  if (mountedSecrets(pod).length > 0 || imagePullSecrets?.length) return 'a mirror pod may not reference secrets';
  const wantsToken = volumes.some(({ projected }) => projected?.sources?.some((each) => each.serviceAccountToken));
  return wantsToken ? 'a mirror pod may not use ServiceAccountToken volume projections' : undefined;
}

const namesOf = (references: { name?: string }[] = []) => references.flatMap(({ name }) => name || []);

/** Those that reach the pod's containers or its volumes' drivers. */
function mountedSecrets(pod: Pod): string[] {
  const references = referencesOf({ ...pod, spec: { ...pod.spec, imagePullSecrets: [] } });
  const names = [...references].flatMap((reference) => /^secrets\/(.*)/s.exec(reference)?.[1] ?? []);
  return [...names, ...(pod.spec.volumes ?? []).flatMap(driverSecrets)];
}

/** Each kind of network volume has one of these fields for its credentials. */
function driverSecrets(volume: Volume): string[] {
  return Object.values<unknown>({ ...volume })
    .filter(isPlainObject)
    .flatMap(({ secretName, secretRef, nodePublishSecretRef }) => [
      secretName,
      ...[secretRef, nodePublishSecretRef].filter(isPlainObject).map(({ name }) => name),
    ])
    .filter((name) => typeof name === 'string');
}
