// A pod's spec is nearly fixed once it is created. These are the exceptions.

import {
  type Container,
  cloneJson,
  equalJson,
  fieldError,
  isSidecar,
  type Pod,
  type PodSpec,
  qosClass,
  type Toleration,
} from '@coracle/api';
import type { PartSubresource } from '../kind/kind.ts';
import { revert } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { between } from '../validation/formats.ts';
import { isMirrorPod } from './annotations.ts';
import { ignoredInContainer } from './ignored-fields.ts';
import { checkPodSpec } from './spec.ts';

const CHANGEABLE = [
  '`spec.containers[*].image`',
  '`spec.initContainers[*].image`',
  '`spec.activeDeadlineSeconds`',
  '`spec.tolerations` (only additions to existing tolerations)',
  '`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)',
];

export function checkPodUpdate(spec: Field<PodSpec>, old: PodSpec): void {
  for (const key of ['containers', 'initContainers'] as const) {
    if (spec.at(key).length !== (old[key]?.length ?? 0)) {
      spec.at(key).forbidden('pod updates may not add or remove containers');
      return;
    }
  }
  const deadline = spec.at('activeDeadlineSeconds');
  if (!deadline.passes(() => checkDeadline(deadline, old.activeDeadlineSeconds)) && deadline.isSet) return;
  const tolerations = new Set(spec.value?.tolerations?.map(identityOf));
  if (old.tolerations?.some((before) => !tolerations.has(identityOf(before)))) {
    spec.at('tolerations').forbidden('existing toleration can not be modified except its tolerationSeconds');
  }
  const gates = byName(old.schedulingGates);
  for (const gate of spec.at('schedulingGates').items()) {
    const name = gate.value?.name ?? '';
    if (gates.has(name)) continue;
    gate.at('name').forbidden(`only deletion is allowed, but found new scheduling gate '${name}'`);
  }
  if (old.schedulingGates?.length) checkNarrowedPlacement(spec, old);
  if (spec.value && !equalJson(fixedPart(spec.value, old), fixedPart(old, old))) {
    spec.forbidden(`pod updates may not change fields other than ${CHANGEABLE.join(',')}`);
  }
}

const identityOf = ({ key, operator, value, effect }: Toleration) => [key, operator, value, effect].join(' ');

function checkDeadline(deadline: Field<number | bigint>, old: number | bigint | undefined): void {
  if (!deadline.passes(() => deadline.is(between(0, 2 ** 31 - 1))) || old === undefined) return;
  if (deadline.value === undefined) deadline.invalid('must not update from a positive integer to nil value');
  else if (deadline.value > old) deadline.invalid('must be less than or equal to previous value');
}

/** Whoever holds a pod behind a gate may narrow where it goes, but not widen it. */
function checkNarrowedPlacement(spec: Field<PodSpec>, old: PodSpec): void {
  const selector = spec.at('nodeSelector');
  if (Object.entries(old.nodeSelector ?? {}).some(([key, value]) => selector.value?.[key] !== value)) {
    selector.invalid('only additions to spec.nodeSelector are allowed (no mutations or deletions)');
  }
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  const before = old.affinity?.nodeAffinity?.[required]?.nodeSelectorTerms ?? [];
  const terms = spec.at('affinity').at('nodeAffinity').at(required).at('nodeSelectorTerms');
  if (before.length === 0) return;
  if (terms.length !== before.length) {
    terms.invalid('no additions/deletions to non-empty NodeSelectorTerms list are allowed');
    return;
  }
  for (const [index, term] of terms.items().entries()) {
    const keeps = (key: 'matchExpressions' | 'matchFields') =>
      (before[index]?.[key] ?? []).every((requirement, at) => equalJson(requirement, term.value?.[key]?.[at]));
    // An empty term matches no node, so anything added to it widens it.
    const isWidened = Object.keys(before[index] ?? {}).length === 0 && Object.keys(term.value ?? {}).length > 0;
    if (isWidened || !keeps('matchExpressions') || !keeps('matchFields'))
      term.invalid('only additions are allowed (no mutations or deletions)');
  }
}

function fixedPart(spec: PodSpec, old: PodSpec): object {
  const withoutImage = (container: Container) => ({ ...container, image: '' });

  return {
    ...spec,
    containers: spec.containers.map(withoutImage),
    initContainers: spec.initContainers?.map(withoutImage) ?? [],
    activeDeadlineSeconds: 0,
    tolerations: [],
    schedulingGates: [],

    ...(old.schedulingGates?.length && { nodeSelector: {}, affinity: { ...spec.affinity, nodeAffinity: {} } }),
  };
}

/** This refusal is of the request and not of the pod, so it must not pass as a fault that the stored pod has too. */
function unlessStatic(field: string, refusal: string, check: (pod: Field<Pod>, old: Pod) => void) {
  const validate = validating(check);
  return (pod: Pod, old: Pod) => (isMirrorPod(old) ? [fieldError.forbidden(field, refusal)] : validate(pod, old));
}

/** What `kubectl debug` writes to. */
export const ephemeralContainers: PartSubresource<Pod> = {
  type: 'part',
  prepare(pod, old, { request }) {
    const wanted = pod.spec.ephemeralContainers;
    revert(pod, old);
    pod.spec.ephemeralContainers = wanted;
    const known = byName(old.spec.ephemeralContainers);
    for (const [index, container] of (wanted ?? []).entries()) {
      if (known.has(container.name)) continue;
      for (const warning of ignoredInContainer(container, `spec.ephemeralContainers[${index}]`)) request?.warn(warning);
    }
  },
  validate: unlessStatic('spec.ephemeralContainers', 'static pods do not support ephemeral containers', (pod, old) => {
    checkPodSpec(pod.at('spec'));
    const containers = pod.at('spec').at('ephemeralContainers');

    const present = byName(containers.value);
    for (const before of old.spec.ephemeralContainers ?? []) {
      const now = present.get(before.name);
      if (equalJson(now, before)) continue;
      containers.forbidden(`existing ephemeral containers "${before.name}" may not be ${now ? 'changed' : 'removed'}`);
    }
  }),
};

export const resize: PartSubresource<Pod> = {
  type: 'part',
  prepare(pod, old) {
    const wanted = byName(allContainers(pod.spec));
    revert(pod, old);
    for (const container of allContainers(pod.spec)) {
      const { resources, resizePolicy } = wanted.get(container.name) ?? container;
      Object.assign(container, cloneJson({ resources, resizePolicy }));
    }
  },
  validate: unlessStatic('spec', 'static pods cannot be resized', (pod, old) => {
    const spec = pod.at('spec');
    checkPodSpec(spec);

    if (!spec.value) return;
    if (qosClass(spec.value) !== qosClass(old.spec)) {
      spec.holding(qosClass(old.spec)).invalid('Pod QOS Class may not change as a result of resizing');
    }
    const before = allContainers(old.spec);
    for (const [index, container] of allContainers(spec.value).entries()) {
      const canResize = index < old.spec.containers.length || isSidecar(container);
      const fault = resizeFault(container, before[index] ?? container, canResize);
      if (fault) spec.forbidden(fault);
    }
  }),
};

export function byName<T extends { name: string }>(items: T[] = []): Map<string, T> {
  return new Map(items.map((item) => [item.name, item]));
}

function allContainers({ containers = [], initContainers = [] }: PodSpec): Container[] {
  return [...containers, ...initContainers];
}

function resizeFault(now: Container, before: Container, canResize: boolean): string | undefined {
  for (const side of ['requests', 'limits'] as const) {
    const [wanted = {}, had = {}] = [now.resources?.[side], before.resources?.[side]];
    const changed = Object.keys({ ...wanted, ...had }).filter((name) => wanted[name] !== had[name]);
    if (changed.length === 0) continue;
    if (!canResize) return 'resources for non-sidecar init containers are immutable';
    if (changed.some((name) => name !== 'cpu' && name !== 'memory')) return 'only cpu and memory resources are mutable';
    if (changed.some((name) => wanted[name] === undefined)) return `resource ${side} cannot be removed`;
  }
  return undefined;
}
