import type { PodTemplateSpec } from '@coracle/api';
import { expect, test } from 'vitest';
import { findBreaches } from './standards.ts';

const podContext = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };
const containerContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

/** A pod that meets the restricted standard, but for the changes. */
function reasons(level: string, spec: object, context: object = {}, container: object = {}, version = 'latest') {
  const containers = [{ name: 'main', securityContext: { ...containerContext, ...context }, ...container }];
  const template = { metadata: {}, spec: { securityContext: podContext, containers, ...spec } } as PodTemplateSpec;
  return findBreaches({ level, version }, template).map(({ reason }) => reason);
}

test.each<[string, object, object?, object?]>([
  ['host namespaces', { hostNetwork: true }],
  ['hostPath volumes', { volumes: [{ name: 'root', hostPath: { path: '/' } }] }],
  ['forbidden sysctls', { securityContext: { sysctls: [{ name: 'kernel.msgmax', value: '1' }] } }],
  ['privileged', { ephemeralContainers: [{ name: 'debug', securityContext: { privileged: true } }] }],
  ['non-default capabilities', {}, { capabilities: { add: ['SYS_ADMIN'] } }],
  ['procMount', {}, { procMount: 'Unmasked' }],
  ['seLinuxOptions', {}, { seLinuxOptions: { type: 'spc_t' } }],
  ['seccompProfile', {}, { seccompProfile: { type: 'Unconfined' } }],
  ['forbidden AppArmor profile', {}, { appArmorProfile: { type: 'Unconfined' } }],
  ['hostPort', {}, {}, { ports: [{ containerPort: 80, hostPort: 80 }] }],
  ['probe or lifecycle host', {}, {}, { livenessProbe: { tcpSocket: { host: 'example.com', port: 1 } } }],
])('baseline refuses %s', (reason, spec, context, container) => {
  expect(reasons('baseline', spec, context, container)).toEqual([reason]);
});

test.each<[string, object, object?]>([
  ['allowPrivilegeEscalation != false', {}, { allowPrivilegeEscalation: undefined }],
  ['unrestricted capabilities', {}, { capabilities: { drop: ['ALL'], add: ['CHOWN'] } }],
  ['restricted volume types', { volumes: [{ name: 'share', nfs: { server: 'files', path: '/' } }] }],
  ['runAsNonRoot != true', {}, { runAsNonRoot: false }],
  ['runAsUser=0', {}, { runAsUser: 0 }],
  ['seccompProfile', { securityContext: { runAsNonRoot: true } }],
])('only restricted refuses %s', (reason, spec, context) => {
  expect(reasons('restricted', spec, context)).toEqual([reason]);
  expect(reasons('baseline', spec, context)).toEqual([]);
});

test('a pinned version leaves out the checks that came after it', () => {
  expect(reasons('restricted', {}, { runAsUser: 0 }, {}, 'v1.22')).toEqual([]);
});
