import {
  equalJson,
  isDeleting,
  objectKey,
  type PersistentVolume,
  type PersistentVolumeSpec,
  PersistentVolumes,
  timestamp,
} from '@coracle/api';
import { column, table, wide } from '../kind/columns.ts';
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
    if (old) checkUpdate(volume.at('spec'), old.spec);
  }),
  warnings: ({ spec }) => idleFields(spec).map((key) => notActedOn(`spec.${key}`)),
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
        status.lastPhaseTransitionTime ??= old.lastPhaseTransitionTime;
        const isStale = status.phase !== old.phase && status.lastPhaseTransitionTime === old.lastPhaseTransitionTime;
        if (isStale) status.lastPhaseTransitionTime = timestamp();
      },
    },
  },
});

function idleFields(spec: PersistentVolumeSpec): string[] {
  return [
    ...(spec.hostPath || spec.local ? [] : sourcesOf(spec).map(([key]) => key)),
    ...(spec.mountOptions ? ['mountOptions'] : []),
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
  spec.at('storageClassName').is(dnsSubdomain);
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

function checkUpdate(spec: Field<PersistentVolumeSpec>, old: PersistentVolumeSpec): void {
  if (!equalJson(sourcesOf(spec.value), sourcesOf(old))) {
    spec.child('persistentvolumesource').forbidden('spec.persistentvolumesource is immutable after creation');
  }
  spec.at('volumeMode').unchanged(old.volumeMode);
  if (old.nodeAffinity) spec.at('nodeAffinity').unchanged(old.nodeAffinity);
}
