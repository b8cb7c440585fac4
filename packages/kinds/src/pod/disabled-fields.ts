import { type Container, isPlainObject, type PodSpec } from '@coracle/api';
import type { DisabledField } from '../kind/disabled-fields.ts';
import { containersOf } from './container-lists.ts';

const CONTAINER_LISTS = ['containers', 'initContainers', 'ephemeralContainers'] as const;
const IN_CONTAINERS = ['restartPolicyRules', 'env.valueFrom.fileKeyRef'];
const IN_SPEC = [
  'hostnameOverride',
  'containers.restartPolicy',
  'ephemeralContainers.restartPolicy',
  'volumes.projected.sources.clusterTrustBundle',
  'volumes.projected.sources.podCertificate',
  ...CONTAINER_LISTS.flatMap((list) => IN_CONTAINERS.map((path) => `${list}.${path}`)),
];

/** `spec` is the path to a pod's spec, in a pod or in a template. */
export function disabledInPodSpec(spec: string): DisabledField[] {
  const keys = spec.split('.');
  // The kind that gives the path has a pod's spec there.
  const specIn = (object: unknown) =>
    keys.reduce((each, key) => (isPlainObject(each) ? each[key] : undefined), object) as PodSpec | undefined;
  return [
    ...IN_SPEC.map((path) => `${spec}.${path}`),
    { path: `${spec}.initContainers.restartPolicy`, except: 'Always' },
    (object, old) => dropImageVolumes(specIn(object), specIn(old)),
    (object, old) => dropStopSignals(specIn(object), specIn(old)),
  ];
}

const hasStopSignal = ({ lifecycle }: Container) => lifecycle?.stopSignal !== undefined;

/** A `lifecycle` that held nothing else goes too. */
function dropStopSignals(spec: PodSpec | undefined, old: PodSpec | undefined): void {
  const signalled = containersOf(spec).filter(hasStopSignal);
  if (signalled.length === 0 || containersOf(old).some(hasStopSignal)) return;
  for (const container of signalled) {
    const { stopSignal, ...hooks } = container.lifecycle ?? {};
    container.lifecycle = hooks.postStart || hooks.preStop ? hooks : undefined;
  }
}

const hasImageVolume = (spec: PodSpec | undefined) => spec?.volumes?.some(({ image }) => image);

/** The hooks that come next compare the spec with the stored one, which has no empty lists. */
const unlessEmpty = <T>(list: T[] | undefined) => (list?.length ? list : undefined);

/** Such a volume goes whole, with its mounts. */
function dropImageVolumes(spec: PodSpec | undefined, old: PodSpec | undefined): void {
  if (!spec || !hasImageVolume(spec) || hasImageVolume(old)) return;
  const names = new Set(spec.volumes?.filter(({ image }) => image).map(({ name }) => name));
  spec.volumes = unlessEmpty(spec.volumes?.filter(({ image }) => !image));
  for (const container of containersOf(spec)) {
    container.volumeMounts = unlessEmpty(container.volumeMounts?.filter(({ name }) => !names.has(name)));
  }
}
