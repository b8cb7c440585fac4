import type { Draft, PersistentVolume, PersistentVolumeClaim, StorageClass } from '@coracle/api';
import { LOCAL_PROVISIONER } from '@coracle/api';
import { expect, test } from 'vitest';
import { node, stored } from '../objects.fixture.ts';
import { BIND_COMPLETED, DEFAULT_CLASS, planClaim } from './matching.ts';

const accessModes = ['ReadWriteOnce'];
const claim = (spec: Draft<PersistentVolumeClaim['spec']>) =>
  stored<PersistentVolumeClaim>('PersistentVolumeClaim', 'data', {
    spec: { accessModes, resources: { requests: { storage: '2Gi' } }, ...spec },
  });
const volume = (storage: string, spec: Draft<PersistentVolume['spec']> = {}) =>
  stored<PersistentVolume>('PersistentVolume', storage, { spec: { accessModes, capacity: { storage }, ...spec } });
const local = stored<StorageClass>('StorageClass', 'local', {
  metadata: { annotations: { [DEFAULT_CLASS]: 'true' } },
  provisioner: LOCAL_PROVISIONER,
  volumeBindingMode: 'WaitForFirstConsumer',
});

test('a claim takes the smallest free volume that fits, and never one that an earlier namesake left', () => {
  const volumes = [
    volume('9Gi'),
    volume('1Gi'),
    volume('5Gi'),
    volume('2Gi', { accessModes: ['ReadOnlyMany'] }),
    volume('3Gi', { storageClassName: 'fast' }),
    volume('4Gi', { claimRef: { namespace: 'default', name: 'data', uid: 'earlier' } }),
  ];
  expect(planClaim(claim({ storageClassName: '' }), { volumes, classes: [], node: undefined })).toEqual({
    action: 'bind',
    volume: volumes[2],
  });
});

test.each([
  [{}, undefined, { action: 'setClass', name: 'local' }],
  [{ storageClassName: '' }, undefined, { reason: 'FailedBinding' }],
  [{ storageClassName: 'absent' }, undefined, { reason: 'ProvisioningFailed' }],
  [{ storageClassName: 'local' }, undefined, { reason: 'WaitForFirstConsumer' }],
  [{ storageClassName: 'local' }, 'a', { action: 'provision' }],
  [{ storageClassName: 'local', volumeMode: 'Block' }, 'a', { reason: 'ProvisioningFailed' }],
])('with no volume, a claim of %j selected for node %s', (spec, name, plan) => {
  expect(planClaim(claim(spec), { volumes: [], classes: [local], node: name ? node(name) : undefined })).toMatchObject(
    plan,
  );
});

test('a claim that names a missing volume waits for it, unless it was once bound to it', () => {
  const named = claim({ volumeName: 'gone' });
  const restored = { ...named, metadata: { ...named.metadata, annotations: { [BIND_COMPLETED]: 'yes' } } };
  const storage = { volumes: [], classes: [], node: undefined };
  expect([named, restored].map((each) => planClaim(each, storage).action)).toEqual(['wait', 'lose']);
});
