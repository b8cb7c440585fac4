import {
  getOwn,
  isPodTerminal,
  type LabelSelector,
  type Pod,
  type PodAffinityTerm,
  type PodSpec,
  Pods,
  qosClass,
  setCondition,
} from '@coracle/api';
import { disabled } from '../kind/disabled-fields.ts';
import type { WriteContext } from '../kind/kind.ts';
import { builtIn, selectable } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { annotationWarnings, checkPodAnnotations, copyAppArmorAnnotations, isMirrorPod } from './annotations.ts';
import { podColumns } from './columns.ts';
import { checkImageSpacing } from './containers.ts';
import { defaultPod } from './defaults.ts';
import { disabledInPodSpec } from './disabled-fields.ts';
import { Flawless } from './flawless.ts';
import { checkPodSpec } from './spec.ts';
import { podStatus } from './status.ts';
import { checkPodUpdate, ephemeralContainers, resize } from './update.ts';
import { checkEphemeralClaims } from './volumes.ts';
import { hostnameWarnings, podWarnings } from './warnings.ts';

const DISABLED_IN_STATUS = [
  'status.extendedResourceClaimStatus',
  ...['containerStatuses', 'initContainerStatuses', 'ephemeralContainerStatuses'].map(
    (list) => `status.${list}.allocatedResourcesStatus`,
  ),
];

export const podKind = builtIn(Pods, {
  defaults: defaultPod,
  dropDisabledFields: disabled(...disabledInPodSpec('spec'), ...DISABLED_IN_STATUS),
  prepareCreate,
  validate: validating(checkPod),
  warnings: (pod, old) => (old ? [] : warningsOfNew(pod)),
  // Being bound is not a change that the pod's author made.
  generationOf: ({ spec: { nodeName, ...spec } }) => spec,
  deletion: { gracePeriod, returnsObject: true },
  columns: podColumns,
  fields: selectable({
    'spec.nodeName': ({ spec }) => spec.nodeName,
    'spec.restartPolicy': ({ spec }) => spec.restartPolicy,
    'spec.schedulerName': ({ spec }) => spec.schedulerName,
    'spec.serviceAccountName': ({ spec }) => spec.serviceAccountName,
    'spec.hostNetwork': ({ spec }) => String(spec.hostNetwork ?? false),
    'status.phase': ({ status }) => status.phase,
    'status.podIP': ({ status }) => status.podIP,
    'status.nominatedNodeName': ({ status }) => status.nominatedNodeName,
  }),
  subresources: { status: podStatus, ephemeralcontainers: ephemeralContainers, resize },
});

function prepareCreate(pod: Pod, { request }: WriteContext): void {
  pod.spec.containers ??= [];
  for (const warning of copyAppArmorAnnotations(pod)) request?.warn(warning);
  pod.status = { phase: 'Pending', qosClass: qosClass(pod.spec) };
  if (pod.spec.schedulingGates?.length) {
    pod.status.conditions = setCondition(pod.status.conditions, {
      type: 'PodScheduled',
      status: 'False',
      reason: 'SchedulingGated',
      message: 'Scheduling is blocked due to non-empty scheduling gates',
    });
  }
  for (const term of termsWithLabelKeys(pod)) {
    narrow(term.labelSelector, 'In', term.matchLabelKeys, pod);
    narrow(term.labelSelector, 'NotIn', term.mismatchLabelKeys, pod);
  }
}

function termsWithLabelKeys({ spec }: Pod): PodAffinityTerm[] {
  const affinityTerms = [spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity].flatMap((affinity) => [
    ...(affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((term) => term.podAffinityTerm),
  ]);
  return [...affinityTerms, ...(spec.topologySpreadConstraints ?? [])];
}

/** `matchLabelKeys` means "with the same value as mine". That is settled once, by writing it into the selector. */
function narrow(selector: LabelSelector | undefined, operator: string, keys: string[] | undefined, pod: Pod): void {
  for (const key of keys ?? []) {
    const value = getOwn(pod.metadata.labels, key);
    if (!selector || value === undefined) continue;
    selector.matchExpressions ??= [];
    selector.matchExpressions.push({ key, operator, values: [value] });
  }
}

const [valid, unremarkable] = [new Flawless(), new Flawless()];

function warningsOfNew(pod: Pod): string[] {
  const { spec } = pod;
  const isKnown = Object.isFrozen(spec) && unremarkable.check(spec, () => podWarnings({ spec }, '').length === 0);
  const ofName = hostnameWarnings(pod.metadata.name, "the Pod's hostname");
  return [...ofName, ...(isKnown ? annotationWarnings(pod, '') : podWarnings(pod, ''))];
}

function checkPod(pod: Field<Pod>, old: Pod | undefined): void {
  const spec = pod.at('spec');
  valid.check(spec.value, () => spec.passes(checkPodSpec));
  checkPodAnnotations(pod, old);
  [...spec.at('containers').items(), ...spec.at('initContainers').items()].forEach(checkImageSpacing);
  checkEphemeralClaims(spec.at('volumes'), pod.value?.metadata.name);
  if (!spec.value?.serviceAccountName) checkNoTokens(spec);
  if (pod.value && isMirrorPod(pod.value) && spec.value?.resourceClaims?.length)
    pod.child('[]').forbidden('static pods do not support resource claims');
  if (old) checkPodUpdate(spec, old.spec);
  else checkNewPod(spec);
}

function checkNoTokens(spec: Field<PodSpec>): void {
  for (const source of spec
    .at('volumes')
    .items()
    .flatMap((volume) => volume.at('projected').at('sources').items())) {
    source.at('serviceAccountToken').absent('must not be specified when serviceAccountName is not set');
  }
}

function checkNewPod(spec: Field<PodSpec>): void {
  spec.at('ephemeralContainers').absent('cannot be set on create');
  if (spec.at('schedulingGates').isSet)
    spec.at('nodeName').absent('cannot be set until all schedulingGates have been cleared');
}

/** With no node, or no container left, there is nobody to wait for. */
function gracePeriod(pod: Pod, requested: number | undefined): number {
  if (!pod.spec.nodeName || isPodTerminal(pod)) return 0;
  const seconds = requested ?? Number(pod.spec.terminationGracePeriodSeconds ?? 0);
  return seconds < 0 ? 1 : seconds;
}
