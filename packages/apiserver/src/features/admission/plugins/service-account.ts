import { setTimeout as sleep } from 'node:timers/promises';
import {
  generateName,
  isDnsLabel,
  type Pod,
  type PodSpec,
  type ServiceAccount,
  ServiceAccounts,
  type Volume,
} from '@coracle/api';
import { isMirrorPod } from '@coracle/kinds';
import type { Store } from '../../../core/storage/format/store.ts';
import { findFresh, type Plugin, refuse, type Write } from '../chain/plugin.ts';

const VOLUME_PREFIX = 'kube-api-access-';
/** It need only differ from a pod's other volumes. Drawn once, it leaves the pods of a template with equal specs. */
const VOLUME_NAME = generateName(VOLUME_PREFIX);
const MOUNT_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
/** A controller makes the default account just after the namespace, and a pod may come right behind. */
const DEFAULT_ACCOUNT_WAIT_MS = 1000;

/** Every pod runs as an account that exists, and gets that account's token and pull secrets. */
export function serviceAccount(store: Store): Plugin<Write<Pod>> {
  async function awaitAccount(admission: Write<Pod>, name: string): Promise<ServiceAccount> {
    const { namespace } = admission;
    const deadline = Date.now() + (name === 'default' ? DEFAULT_ACCOUNT_WAIT_MS : 0);
    let account = await findFresh(store, ServiceAccounts, namespace, name);
    while (!account && Date.now() < deadline) {
      await sleep(10);
      account = store.get(ServiceAccounts, namespace, name)?.object;
    }
    if (account) return account;
    throw refuse(
      admission,
      `error looking up service account ${namespace}/${name}: serviceaccount "${name}" not found`,
    );
  }

  return {
    name: 'ServiceAccount',
    targets: ['CREATE pods'],
    mutate(admission) {
      if (isMirrorPod(admission.object)) return undefined;
      const { spec } = admission.object;
      const name = spec.serviceAccountName || 'default';
      const account = store.get(ServiceAccounts, admission.namespace, name)?.object;
      return account ? runAs(spec, account) : awaitAccount(admission, name).then((found) => runAs(spec, found));
    },
  };
}

function runAs(spec: PodSpec, account: ServiceAccount): string[] {
  const changes: string[] = [];
  if (!spec.serviceAccountName) {
    spec.serviceAccountName = spec.serviceAccount = account.metadata.name;
    changes.push('spec.serviceAccountName');
  }
  if (!spec.imagePullSecrets?.length && account.imagePullSecrets?.length) {
    spec.imagePullSecrets = account.imagePullSecrets.map((secret) => ({ ...secret }));
    changes.push('spec.imagePullSecrets');
  }
  const wantsToken = spec.automountServiceAccountToken ?? account.automountServiceAccountToken ?? true;
  if (wantsToken && mountToken(spec)) changes.push('spec.volumes', 'spec.containers[*].volumeMounts');
  return changes;
}

function mountToken(spec: PodSpec): boolean {
  const lacking = [...(spec.initContainers ?? []), ...(spec.containers ?? [])].filter(
    (container) => !container.volumeMounts?.some((mount) => mount.mountPath === MOUNT_PATH),
  );
  if (lacking.length === 0) return false;
  // Nothing has been validated yet, and the name is copied into every container.
  const present = spec.volumes?.find(({ name = '' }) => name.startsWith(VOLUME_PREFIX) && isDnsLabel(name));
  const volume = present ?? tokenVolume();
  if (!present) spec.volumes = [...(spec.volumes ?? []), volume];
  for (const container of lacking) {
    const mount = { name: volume.name, readOnly: true, mountPath: MOUNT_PATH };
    container.volumeMounts = [...(container.volumeMounts ?? []), mount];
  }
  return true;
}

function tokenVolume(): Volume {
  const namespace = { path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } };
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
    { downwardAPI: { items: [namespace] } },
  ];
  return { name: VOLUME_NAME, projected: { sources, defaultMode: 0o644 } };
}
