// The annotations that work like fields of a pod's spec, and are therefore checked like them.
import {
  type AppArmorProfile,
  equalJson,
  getOwn,
  type Pod,
  type PodSpec,
  type PodTemplateSpec,
  type SeccompProfile,
} from '@coracle/api';
import { notActedOn } from '../kind/served.ts';
import { type Field, faultsOf } from '../validation/field.ts';
import { descendingPath, type Format } from '../validation/formats.ts';
import { containersIn, containersOf } from './container-lists.ts';
import { checkAppArmor } from './security.ts';

/** Marks the copy of a pod that a kubelet runs from a file of its own. */
const MIRROR = 'kubernetes.io/config.mirror';
const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const POD_SECCOMP = 'seccomp.security.alpha.kubernetes.io/pod';
const CONTAINER_SECCOMP = 'container.seccomp.security.alpha.kubernetes.io/';
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';

type Annotations = Record<string, string>;

export const isMirrorPod = ({ metadata }: Pod): boolean => metadata.annotations?.[MIRROR] !== undefined;

/** Admission judges these when the pod is created, so no later write may add, change or remove one. */
export function changedFixedAnnotations(now: Pod['metadata'], before: Pod['metadata']): string[] {
  return Object.keys({ ...now.annotations, ...before.annotations })
    .filter((key) => key === MIRROR || key.startsWith(APP_ARMOR))
    .filter((key) => now.annotations?.[key] !== before.annotations?.[key]);
}

export function checkPodAnnotations(pod: Field<Pod>, old: Pod | undefined): void {
  if (!pod.value) return;
  const annotations = pod.at('metadata').at('annotations');
  checkAnnotationValues(annotations, pod.value.spec);
  if (!old) checkProfilesAgree(annotations.value, pod.at('spec'));
  for (const key of old ? changedFixedAnnotations(pod.value.metadata, old.metadata) : []) {
    const change = old?.metadata.annotations?.[key] === undefined ? 'add' : 'remove or update';
    const what = key === MIRROR ? 'mirror pod annotation' : 'AppArmor annotations';
    annotations.child(`[${key}]`).forbidden(`may not ${change} ${what}`);
  }
}

export function checkAnnotationValues(annotations: Field<Annotations>, spec: PodSpec | undefined): void {
  if (!annotations.isSet) return;
  const names = new Set(containersOf(spec).map(({ name }) => name));
  for (const [key, annotation] of annotations.entries()) {
    if (key === MIRROR && !spec?.nodeName) annotation.invalid('must set spec.nodeName if mirror pod annotation is set');
    if (key === DELETION_COST) annotation.mustBe(cost);
    if (key === POD_SECCOMP || key.startsWith(CONTAINER_SECCOMP))
      annotation.reportedAt(annotations.child(key)).mustBe(seccompName);
    if (!key.startsWith(APP_ARMOR)) continue;
    const name = key.slice(APP_ARMOR.length);
    if (!names.has(name)) annotation.holding(name).invalid('container not found');
    annotation.is(appArmorName);
  }
}

const cost: Format = (text) =>
  /^(0|-?[1-9]\d*)$/.test(text) && Number(text) === (Number(text) | 0) ? [] : ['must be a 32bit integer'];

const seccompName: Format = (text) => {
  const profile = seccompProfileOf(text);
  return profile ? descendingPath(profile.localhostProfile ?? '') : ['must be a valid seccomp profile'];
};

/** An empty annotation asks for nothing. */
const appArmorName: Format = (text) =>
  !text || profileOf(text) ? [] : [`invalid AppArmor profile name: ${JSON.stringify(text)}`];

/** The field that says the same as an annotation. */
function profileOf(text: string): (AppArmorProfile & SeccompProfile) | undefined {
  if (text.startsWith('localhost/')) return { type: 'Localhost', localhostProfile: text.slice('localhost/'.length) };
  if (text === 'runtime/default') return { type: 'RuntimeDefault' };
  return text === 'unconfined' ? { type: 'Unconfined' } : undefined;
}

const seccompProfileOf = (text: string) => profileOf(text === 'docker/default' ? 'runtime/default' : text);

/** An annotation must name the same profile as the field that has replaced it. */
export function checkProfilesAgree(annotations: Annotations | undefined, spec: Field<PodSpec>): void {
  if (!annotations) return;
  const check = (what: 'seccomp' | 'apparmor', key: string, field: Field<SeccompProfile>) => {
    const text = annotations[key];
    if (text === undefined || !field.value) return;
    const named = what === 'seccomp' ? seccompProfileOf(text) : profileOf(text);
    if (named?.type !== field.value.type) field.at('type').forbidden(`${what} type in annotation and field must match`);
    else if (named.type === 'Localhost' && named.localhostProfile !== field.value.localhostProfile)
      field.at('localhostProfile').forbidden(`${what} profile in annotation and field must match`);
  };
  const ofPod = spec.at('securityContext');
  check('seccomp', POD_SECCOMP, ofPod.at('seccompProfile'));
  for (const container of containersIn(spec)) {
    const [name, context] = [container.value?.name, container.at('securityContext')];
    check('seccomp', CONTAINER_SECCOMP + name, context.at('seccompProfile'));
    const own = context.at('appArmorProfile');
    if (spec.value?.os?.name !== 'windows')
      check('apparmor', APP_ARMOR + name, own.holding(own.value ?? ofPod.value?.appArmorProfile));
  }
}

const appArmorWarning = (prefix: string, key: string) =>
  `${prefix}metadata.annotations[${key}]: deprecated since v1.30; use the "appArmorProfile" field instead`;

/** Gives each container of a new pod the field that says what its annotation does. Returns the warnings. */
export function copyAppArmorAnnotations({ metadata: { annotations }, spec }: Pod): string[] {
  if (!annotations || spec.os?.name === 'windows') return [];
  const warnings: string[] = [];
  for (const container of containersOf(spec)) {
    const text = annotations[APP_ARMOR + container.name];
    if (text === undefined || container.securityContext?.appArmorProfile) continue;
    const appArmorProfile = profileOf(text);
    if (appArmorProfile && faultsOf(appArmorProfile, checkAppArmor).length === 0) {
      if (equalJson(appArmorProfile, spec.securityContext?.appArmorProfile)) continue;
      container.securityContext = { ...container.securityContext, appArmorProfile };
    }
    warnings.push(appArmorWarning('', APP_ARMOR + container.name));
  }
  return warnings;
}

const REPLACED_BY_FIELDS = [
  { key: 'scheduler.alpha.kubernetes.io/critical-pod', since: '1.16', field: 'priorityClassName' },
  { key: 'security.alpha.kubernetes.io/sysctls', since: '1.11', field: 'sysctls' },
  { key: 'security.alpha.kubernetes.io/unsafe-sysctls', since: '1.11', field: 'sysctls' },
];

/** Elsewhere a CNI plugin shapes the pod's traffic by these. */
const BANDWIDTH = ['kubernetes.io/ingress-bandwidth', 'kubernetes.io/egress-bandwidth'];

/** `prefix` leads to a template, and is empty for a pod. */
export function annotationWarnings({ metadata, spec }: Partial<PodTemplateSpec>, prefix: string): string[] {
  if (!metadata?.annotations) return [];
  const isPresent = (key: string) => getOwn(metadata.annotations, key) !== undefined;
  const keysWithout = (field: 'seccompProfile' | 'appArmorProfile', start: string) =>
    containersOf(spec).flatMap(({ name, securityContext }) => (securityContext?.[field] ? [] : start + name));

  const ofPod = spec?.securityContext?.seccompProfile ? [] : [POD_SECCOMP];
  const seccompKeys = [...ofPod, ...keysWithout('seccompProfile', CONTAINER_SECCOMP)];
  const dead = [...REPLACED_BY_FIELDS, ...seccompKeys.map((key) => ({ key, since: '1.27', field: 'seccompProfile' }))];
  const appArmorKeys =
    prefix && !spec?.securityContext?.appArmorProfile ? keysWithout('appArmorProfile', APP_ARMOR) : [];
  return [
    ...dead
      .filter(({ key }) => isPresent(key))
      .map(
        ({ key, since, field }) =>
          `${prefix}metadata.annotations[${key}]: non-functional in v${since}+; use the "${field}" field instead`,
      ),
    ...BANDWIDTH.filter(isPresent).map((key) => notActedOn(`${prefix}metadata.annotations[${key}]`)),
    ...appArmorKeys.filter(isPresent).map((key) => appArmorWarning(prefix, key)),
  ];
}
