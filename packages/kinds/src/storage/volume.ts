import {
  cloneJson,
  equalJson,
  isDeleting,
  objectKey,
  type PersistentVolume,
  type PersistentVolumeSpec,
  PersistentVolumes,
  timestamp,
} from '@coracle/api';
import { column, table, wide } from '../kind/columns.ts';
import { nodeTermWarnings, storageClassWarnings, volumeSourceWarnings } from '../kind/deprecations.ts';
import { positiveQuantity, roundUpToMilli } from '../kind/quantities.ts';
import { builtIn, notActedOn } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { dnsSubdomain, noBacksteps } from '../validation/formats.ts';
import { checkAgainstSchema } from '../validation/schema.ts';
import { checkNodeSelector } from '../validation/selectors.ts';
import { accessModesText, checkAccessModes } from './claim.ts';
import { checkHostPath } from './host-path.ts';

/** Every other field of the spec names a source. */
const SETTINGS = [
  'capacity',
  'accessModes',
  'claimRef',
  'persistentVolumeReclaimPolicy',
  'storageClassName',
  'mountOptions',
  'volumeMode',
  'nodeAffinity',
  'volumeAttributesClassName',
];

const RECYCLE_DEPRECATED =
  'spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.';

const sourcesOf = (spec: object = {}) => Object.entries(spec).filter(([key]) => !SETTINGS.includes(key));

export const volumeKind = builtIn(PersistentVolumes, {
  defaults({ spec, status }) {
    spec.persistentVolumeReclaimPolicy ||= 'Retain';
    spec.volumeMode ??= 'Filesystem';
    if (spec.hostPath) spec.hostPath.type ??= '';
    roundUpToMilli(spec.capacity);
    status.phase ||= 'Pending';
  },
  prepareCreate(volume) {
    volume.status = { phase: 'Pending', lastPhaseTransitionTime: timestamp() };
  },
  validate: validating((volume, old) => {
    checkSpec(volume.at('spec'));
    if (old) checkUpdate(volume, old.spec);
  }),
  warnings: ({ metadata, spec }) => [
    ...idleFields(spec).map((key) => notActedOn(`spec.${key}`)),
    ...storageClassWarnings(metadata),
    // Kubernetes warns of these two only in a pod.
    ...volumeSourceWarnings(
      Object.keys(spec).filter((key) => key !== 'flocker' && key !== 'quobyte'),
      'spec',
    ),
    ...(spec.nodeAffinity?.required?.nodeSelectorTerms ?? []).flatMap((term, index) =>
      nodeTermWarnings(term, `spec.nodeAffinity.required.nodeSelectorTerms[${index}]`),
    ),
    ...(spec.persistentVolumeReclaimPolicy === 'Recycle' ? [RECYCLE_DEPRECATED] : []),
  ],
  deletion: { returnsObject: true },
  columns: table<PersistentVolume>(
    column('Capacity', ({ spec }) => spec.capacity?.storage),
    column('Access Modes', ({ spec }) => accessModesText(spec.accessModes)),
    column('Reclaim Policy', ({ spec }) => spec.persistentVolumeReclaimPolicy),
    column('Status', (volume) => (isDeleting(volume) ? 'Terminating' : volume.status.phase)),
    column('Claim', ({ spec }) => objectKey({ name: '', ...spec.claimRef })),
    column('StorageClass', ({ spec }) => spec.storageClassName ?? ''),
    column('VolumeAttributesClass', ({ spec }) => spec.volumeAttributesClassName ?? '<unset>'),
    column('Reason', ({ status }) => status.reason ?? ''),
    wide('VolumeMode', ({ spec }) => spec.volumeMode),
  ),
  subresources: {
    status: {
      type: 'part',
      prepare({ status }: PersistentVolume, { status: old }: PersistentVolume) {
        if (status.phase === old.phase) status.lastPhaseTransitionTime ??= old.lastPhaseTransitionTime;
        else if ((status.lastPhaseTransitionTime ?? old.lastPhaseTransitionTime) === old.lastPhaseTransitionTime)
          status.lastPhaseTransitionTime = timestamp();
      },
    },
  },
});

function idleFields(spec: PersistentVolumeSpec): string[] {
  return [
    ...(spec.hostPath || spec.local ? [] : sourcesOf(spec).map(([key]) => key)),
    ...(spec.mountOptions ? ['mountOptions'] : []),
    ...(spec.local?.fsType ? ['local.fsType'] : []),
    ...(spec.volumeAttributesClassName ? ['volumeAttributesClassName'] : []),
    ...(spec.volumeMode === 'Block' ? ['volumeMode'] : []),
    ...(spec.persistentVolumeReclaimPolicy === 'Recycle' ? ['persistentVolumeReclaimPolicy'] : []),
  ];
}

function checkSpec(spec: Field<PersistentVolumeSpec>): void {
  checkAccessModes(spec.at('accessModes').required());
  const capacity = spec.at('capacity').required();
  if (Object.keys(capacity.value ?? {}).join() !== 'storage')
    capacity.holding(capacity.value ?? null).mustBeOneOf(['storage']);
  for (const [, amount] of capacity.entries()) amount.is(positiveQuantity);
  spec.at('persistentVolumeReclaimPolicy').oneOf(['Delete', 'Recycle', 'Retain']);
  if (spec.value?.persistentVolumeReclaimPolicy === 'Recycle' && /^(\/\.?)+$/.test(spec.value.hostPath?.path ?? ''))
    spec.at('persistentVolumeReclaimPolicy').forbidden("may not be 'recycle' for a hostPath mount of '/'");
  spec.at('storageClassName').is(dnsSubdomain);
  if (spec.value?.volumeAttributesClassName !== undefined) {
    spec.at('volumeAttributesClassName').required('an empty string is disallowed').is(dnsSubdomain);
    spec.at('csi').required('has to be specified when using volumeAttributesClassName');
  }
  spec.at('volumeMode').oneOf(['Block', 'Filesystem']);
  spec
    .at('nodeAffinity')
    .ifSet((affinity) => checkNodeSelector(affinity.at('required').required('must specify required node constraints')));

  const [source, ...others] = sourcesOf(spec.value);
  if (!source) spec.missing('must specify a volume type');
  for (const [key] of others) spec.child(key).forbidden('may not specify more than 1 volume type');
  if (spec.value?.hostPath) checkHostPath(spec.at('hostPath'));
  else if (spec.value?.local) {
    spec.at('local').at('path').required().is(noBacksteps);
    spec.at('nodeAffinity').required('Local volume requires node affinity');
  } else if (source)
    checkAgainstSchema(spec.holding(Object.fromEntries([source])), 'io.k8s.api.core.v1.PersistentVolumeSpec');
}

function checkUpdate(volume: Field<PersistentVolume>, old: PersistentVolumeSpec): void {
  const spec = volume.at('spec');
  if (!equalJson(sourcesOf(spec.value), sourcesOf(old))) {
    spec.child('persistentvolumesource').forbidden('spec.persistentvolumesource is immutable after creation');
  }
  // Kubernetes leaves `spec` out of these two paths.
  spec.reportedAt(volume).at('volumeMode').unchanged(old.volumeMode);
  if (old.nodeAffinity && !equalJson(spec.value?.nodeAffinity, withNewerKeys(old, spec.value)))
    spec
      .reportedAt(volume)
      .at('nodeAffinity')
      .unchanged(old.nodeAffinity, 'field is immutable, except for updating from beta label to GA');
  if (old.volumeAttributesClassName !== undefined && spec.value?.volumeAttributesClassName === undefined) {
    spec.at('volumeAttributesClassName').forbidden('update from non-nil value to nil is forbidden');
  }
}

const NEWER_LABELS = new Map([
  ['failure-domain.beta.kubernetes.io/zone', 'topology.kubernetes.io/zone'],
  ['failure-domain.beta.kubernetes.io/region', 'topology.kubernetes.io/region'],
  ['beta.kubernetes.io/instance-type', 'node.kubernetes.io/instance-type'],
  ['beta.kubernetes.io/arch', 'kubernetes.io/arch'],
  ['beta.kubernetes.io/os', 'kubernetes.io/os'],
]);

/** The old affinity, with each key that the new one has replaced by its successor, or left out. */
function withNewerKeys(old: PersistentVolumeSpec, spec: PersistentVolumeSpec | undefined): unknown {
  const affinity = cloneJson(old.nodeAffinity);
  for (const [index, term] of (affinity?.required?.nodeSelectorTerms ?? []).entries()) {
    for (const [at, requirement] of (term.matchExpressions ?? []).entries()) {
      const key = spec?.nodeAffinity?.required?.nodeSelectorTerms?.[index]?.matchExpressions?.[at]?.key;
      if (key === (NEWER_LABELS.get(requirement.key) ?? '')) requirement.key = key;
    }
  }
  return affinity;
}
