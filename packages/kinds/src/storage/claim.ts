import {
  equalJson,
  isDeleting,
  type PersistentVolumeClaim,
  type PersistentVolumeClaimSpec,
  PersistentVolumeClaims,
} from '@coracle/api';
import { column, table, wide } from '../kind/columns.ts';
import { compareQuantities, positiveQuantity, roundUpToMilli } from '../kind/quantities.ts';
import { builtIn, notActedOn, status } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { dnsSubdomain } from '../validation/formats.ts';
import { checkLabelSelector } from '../validation/selectors.ts';

const ACCESS_MODES = { ReadWriteOnce: 'RWO', ReadOnlyMany: 'ROX', ReadWriteMany: 'RWX', ReadWriteOncePod: 'RWOP' };

export function accessModesText(modes: string[] = []): string {
  return Object.entries(ACCESS_MODES)
    .flatMap(([mode, short]) => (modes.includes(mode) ? short : []))
    .join(',');
}

export const claimKind = builtIn(PersistentVolumeClaims, {
  defaults: defaultClaim,
  prepareCreate: defaultClaim,
  validate: validating((claim, old) => {
    checkClaimSpec(claim.at('spec'));
    if (old) checkUpdate(claim.at('spec'), old);
  }),
  warnings: ({ spec }) => (spec.dataSource || spec.dataSourceRef ? [notActedOn('spec.dataSource')] : []),
  deletion: { returnsObject: true },
  columns: table<PersistentVolumeClaim>(
    column('Status', (claim) => (isDeleting(claim) ? 'Terminating' : claim.status.phase)),
    column('Volume', ({ spec }) => spec.volumeName ?? ''),
    column('Capacity', ({ spec, status }) => (spec.volumeName ? (status.capacity?.storage ?? '0') : '')),
    column('Access Modes', ({ status }) => accessModesText(status.accessModes)),
    column('StorageClass', ({ spec }) => spec.storageClassName ?? ''),
    column('VolumeAttributesClass', ({ spec }) => spec.volumeAttributesClassName ?? '<unset>'),
    wide('VolumeMode', ({ spec }) => spec.volumeMode),
  ),
  subresources: { status },
});

export function defaultClaim(claim: PersistentVolumeClaim): void {
  claim.spec.volumeMode ??= 'Filesystem';
  roundUpToMilli(claim.spec.resources?.requests);
  claim.status = { phase: 'Pending', ...claim.status };
}

export function checkAccessModes(modes: Field<string[]>): void {
  for (const mode of modes.value ?? []) modes.holding(mode).mustBeOneOf(Object.keys(ACCESS_MODES).sort());
  if (modes.value?.includes('ReadWriteOncePod') && new Set(modes.value).size > 1) {
    modes.forbidden('may not use ReadWriteOncePod with other access modes');
  }
}

export function checkClaimSpec(spec: Field<PersistentVolumeClaimSpec>): void {
  checkAccessModes(spec.at('accessModes').required('at least 1 access mode is required'));
  checkLabelSelector(spec.at('selector'));
  spec
    .at('resources')
    .child('[storage]')
    .holding(spec.value?.resources?.requests?.storage)
    .required()
    .is(positiveQuantity);
  spec.at('storageClassName').is(dnsSubdomain);
  spec.at('volumeMode').oneOf(['Block', 'Filesystem']);
}

function checkUpdate(spec: Field<PersistentVolumeClaimSpec>, { spec: old, status }: PersistentVolumeClaim): void {
  if (!spec.value) return;
  // The volume and the class may each be filled in once. A bound claim may grow.
  const fixedPart = (each: PersistentVolumeClaimSpec) => ({
    ...each,
    volumeName: old.volumeName ? each.volumeName : '',
    storageClassName: old.storageClassName === undefined ? '' : each.storageClassName,
    ...(status.phase === 'Bound' && { resources: { ...each.resources, requests: {} }, volumeAttributesClassName: '' }),
  });
  if (!equalJson(fixedPart(spec.value), fixedPart(old))) {
    spec.forbidden(
      'spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims',
    );
  }
  const wanted = spec.value.resources?.requests?.storage ?? '0';
  const isSmaller = compareQuantities(wanted, old.resources?.requests?.storage ?? '0') < 0;
  if (isSmaller && compareQuantities(wanted, status.capacity?.storage ?? '0') <= 0) {
    spec.at('resources').at('requests').child('storage').forbidden('field can not be less than status.capacity');
  }
}
