// The annotations that work like fields of a pod's spec, and are therefore checked like them.
import type { AppArmorProfile, Pod, SeccompProfile } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { descendingPath, type Format } from '../validation/formats.ts';

/** Marks the copy of a pod that a kubelet runs from a file of its own. */
const MIRROR = 'kubernetes.io/config.mirror';
const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const POD_SECCOMP = 'seccomp.security.alpha.kubernetes.io/pod';
const CONTAINER_SECCOMP = 'container.seccomp.security.alpha.kubernetes.io/';
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';

export const isMirrorPod = ({ metadata }: Pod): boolean => metadata.annotations?.[MIRROR] !== undefined;

/** Admission judges these when the pod is created, so no later write may add, change or remove one. */
export function changedFixedAnnotations(now: Pod['metadata'], before: Pod['metadata']): string[] {
  return Object.keys({ ...now.annotations, ...before.annotations })
    .filter((key) => key === MIRROR || key.startsWith(APP_ARMOR))
    .filter((key) => now.annotations?.[key] !== before.annotations?.[key]);
}

/** Looks only at what the write changes, so that no stored pod becomes impossible to update. */
export function checkPodAnnotations(pod: Field<Pod>, old: Pod | undefined): void {
  if (!pod.value) return;
  const annotations = pod.at('metadata').at('annotations');
  for (const key of old ? changedFixedAnnotations(pod.value.metadata, old.metadata) : []) {
    annotations.forbidden(`may not add, change or remove ${key} after the pod is created`);
  }
  const { spec } = pod.value;
  const { initContainers = [], containers: regular = [] } = spec;
  const containers = new Map([...initContainers, ...regular].map((each) => [each.name, each]));
  const contextOf = (key: string) => containers.get(key.slice(key.indexOf('/') + 1))?.securityContext;
  for (const [key, annotation] of annotations.entries()) {
    if (annotation.value === old?.metadata.annotations?.[key]) continue;
    if (key === MIRROR && !spec.nodeName) annotation.invalid('must set spec.nodeName if mirror pod annotation is set');
    if (key === DELETION_COST) annotation.mustBe(cost);
    if (key === POD_SECCOMP) checkSeccomp(annotation, spec.securityContext?.seccompProfile);
    if (key.startsWith(CONTAINER_SECCOMP)) checkSeccomp(annotation, contextOf(key)?.seccompProfile);
    if (!key.startsWith(APP_ARMOR)) continue;
    if (!containers.has(key.slice(APP_ARMOR.length))) annotation.invalid('container not found');
    else checkAppArmor(annotation, contextOf(key)?.appArmorProfile);
  }
}

const cost: Format = (text) =>
  /^(0|-?[1-9]\d*)$/.test(text) && Number(text) === (Number(text) | 0) ? [] : ['must be a 32bit integer'];

function checkAppArmor(annotation: Field<string>, field: AppArmorProfile | undefined): void {
  // An empty annotation asks for nothing.
  if (annotation.value || field) checkProfile(annotation, field);
}

function checkSeccomp(annotation: Field<string>, field: SeccompProfile | undefined): void {
  const text = annotation.value ?? '';
  checkProfile(text === 'docker/default' ? annotation.holding('runtime/default') : annotation, field);
  if (text.startsWith('localhost/')) annotation.holding(text.slice('localhost/'.length)).is(descendingPath);
}

/** The annotation must name a profile, and the same one as the field that has replaced it. */
function checkProfile(annotation: Field<string>, field: SeccompProfile | undefined): void {
  if (!/^(runtime\/default$|unconfined$|localhost\/)/.test(annotation.value ?? '')) {
    annotation.invalid('must be runtime/default, unconfined or localhost/NAME');
  } else if (field && annotation.value !== asAnnotation(field)) {
    annotation.forbidden('must name the same profile as the securityContext');
  }
}

function asAnnotation({ type, localhostProfile }: SeccompProfile): string {
  if (type === 'Localhost') return `localhost/${localhostProfile}`;
  return type === 'Unconfined' ? 'unconfined' : 'runtime/default';
}
