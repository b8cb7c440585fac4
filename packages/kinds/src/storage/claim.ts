import {
  type Draft,
  equalJson,
  isDeleting,
  type PersistentVolumeClaim,
  type PersistentVolumeClaimSpec,
  PersistentVolumeClaims,
} from '@coracle/api';
import { column, table, wide } from '../kind/columns.ts';
import { STORAGE_CLASS_ANNOTATION, storageClassWarnings } from '../kind/deprecations.ts';
import {
  compareQuantities,
  fractionWarnings,
  positiveQuantity,
  roundUpToMilli,
  validQuantity,
} from '../kind/quantities.ts';
import { builtIn, ignoredFields } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { dnsLabel, dnsSubdomain, emptyOr, qualifiedName } from '../validation/formats.ts';
import { checkLabelSelector } from '../validation/selectors.ts';

const ACCESS_MODES = { ReadWriteOnce: 'RWO', ReadOnlyMany: 'ROX', ReadWriteMany: 'RWX', ReadWriteOncePod: 'RWOP' };

export function accessModesText(modes: string[] = []): string {
  return Object.entries(ACCESS_MODES)
    .flatMap(([mode, short]) => (modes.includes(mode) ? short : []))
    .join(',');
}

export const claimKind = builtIn(PersistentVolumeClaims, {
  defaults: defaultClaim,
  prepareCreate(claim) {
    defaultClaim(claim);
    settleDataSource(claim, undefined);
  },
  prepareUpdate: settleDataSource,
  validate: validating((claim, old) => {
    checkClaimSpec(claim.at('spec'));
    if (old) checkUpdate(claim, old);
  }),
  warnings: ({ metadata, spec }, old) => [
    ...ignoredInClaim(spec, 'spec'),
    // No volume is expanded.
    ...ignoredFields('spec', {
      'resources.requests.storage': old && old.spec.resources?.requests?.storage !== spec.resources?.requests?.storage,
    }),
    ...sizeWarnings(spec, 'spec'),
    ...storageClassWarnings(metadata),
  ],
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
  subresources: {
    status: { type: 'part', validate: validating<PersistentVolumeClaim, PersistentVolumeClaim>(checkStatus) },
  },
});

export function defaultClaim(claim: PersistentVolumeClaim): void {
  defaultClaimSpec(claim.spec);
  claim.status = { phase: 'Pending', ...claim.status };
  roundUpToMilli(claim.status.capacity);
  roundUpToMilli(claim.status.allocatedResources);
}

export function defaultClaimSpec(spec: Draft<PersistentVolumeClaimSpec>): void {
  spec.volumeMode ??= 'Filesystem';
  roundUpToMilli(spec.resources?.requests);
  roundUpToMilli(spec.resources?.limits);
}

export function ignoredInClaim(spec: PersistentVolumeClaimSpec | undefined, path: string): string[] {
  return ignoredFields(path, {
    dataSource: spec?.dataSource ?? spec?.dataSourceRef,
    volumeMode: spec?.volumeMode === 'Block',
    volumeAttributesClassName: spec?.volumeAttributesClassName,
    'resources.limits': spec?.resources?.limits,
  });
}

export function sizeWarnings({ resources }: PersistentVolumeClaimSpec, path: string): string[] {
  return (['requests', 'limits'] as const).flatMap((side) =>
    fractionWarnings(resources?.[side], `${path}.resources.${side}`, ['storage']),
  );
}

/** `dataSource` is the older field. It ignores what is neither a claim nor a snapshot, and else mirrors the newer. */
function settleDataSource({ spec }: PersistentVolumeClaim, old: PersistentVolumeClaim | undefined): void {
  if (spec.dataSourceRef?.namespace && !old?.spec.dataSourceRef) delete spec.dataSourceRef;
  const { apiGroup = '', kind } = spec.dataSource ?? {};
  const isKnown = ['/PersistentVolumeClaim', 'snapshot.storage.k8s.io/VolumeSnapshot'].includes(`${apiGroup}/${kind}`);
  if (!isKnown && !spec.dataSourceRef && !old?.spec.dataSource && !old?.spec.dataSourceRef) delete spec.dataSource;
  Object.assign(spec, mirroredSources(spec));
}

function mirroredSources({ dataSource, dataSourceRef }: PersistentVolumeClaimSpec) {
  const { namespace, ...local } = dataSourceRef ?? { kind: '', name: '' };
  return {
    dataSource: dataSource ?? (dataSourceRef && !namespace ? local : undefined),
    dataSourceRef: dataSourceRef ?? dataSource,
  };
}

function checkDataSources(spec: Field<PersistentVolumeClaimSpec>): void {
  for (const key of spec.keysSet(['dataSource', 'dataSourceRef'])) {
    const source = spec.at(key);
    source.at('name').required();
    source.at('kind').required();
    source.at('apiGroup').is(emptyOr(dnsSubdomain));
    if (source.value?.apiGroup || source.value?.kind === 'PersistentVolumeClaim') continue;
    source
      .at('kind')
      .reportedAt(source)
      .invalid("must be 'PersistentVolumeClaim' when referencing the default apiGroup");
  }
  spec.at('dataSourceRef').at('namespace').is(emptyOr(dnsLabel));
  const { dataSource, dataSourceRef } = spec.value ?? {};
  if (!dataSource || !dataSourceRef) return;
  const { namespace, ...local } = dataSourceRef;
  if (namespace) spec.holding('dataSource').invalid('may not be specified when dataSourceRef.namespace is specified');
  else if (!equalJson(dataSource, local)) spec.holding('dataSource').invalid('must match dataSourceRef');
}

const RESIZE_STATES = [
  'ControllerResizeInProgress',
  'ControllerResizeInfeasible',
  'NodeResizeInProgress',
  'NodeResizeInfeasible',
  'NodeResizePending',
];

function checkStatus(claim: Field<PersistentVolumeClaim>): void {
  const status = claim.at('status');
  for (const [, amount] of status.at('capacity').entries()) amount.is(validQuantity);
  const allocated = status.at('allocatedResources');
  for (const [name, amount] of allocated.entries())
    if (allocated.holding(name).passes(checkResourceKey)) amount.is(validQuantity);
  for (const [name, state] of Object.entries(status.value?.allocatedResourceStatuses ?? {})) {
    const states = status.child('allocatedResourceStatuses');
    checkResourceKey(states.holding(name));
    states.holding(state).mustBeOneOf(RESIZE_STATES);
  }
}

function checkResourceKey(key: Field<string>): void {
  const isOwn = !key.value?.includes('/') || key.value.includes('kubernetes.io/');
  if (key.passes(() => key.mustBe(qualifiedName)) && isOwn) key.mustBeOneOf(['storage']);
}

export function checkAccessModes(modes: Field<string[]>): void {
  for (const mode of modes.value ?? []) modes.holding(mode).mustBeOneOf(Object.keys(ACCESS_MODES).sort());
  if (
    modes.value?.includes('ReadWriteOncePod') &&
    modes.value.some((mode) => mode !== 'ReadWriteOncePod' && Object.hasOwn(ACCESS_MODES, mode))
  ) {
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
  spec.at('storageClassName').is(emptyOr(dnsSubdomain));
  spec.at('volumeAttributesClassName').is(emptyOr(dnsSubdomain));
  checkDataSources(spec);
  spec.at('volumeMode').oneOf(['Block', 'Filesystem']);
}

function checkUpdate(
  claim: Field<PersistentVolumeClaim>,
  { metadata, spec: old, status }: PersistentVolumeClaim,
): void {
  const spec = claim.at('spec');
  if (!spec.value) return;
  // A class that the old annotation names can only move to the field.
  const annotated = metadata.annotations?.[STORAGE_CLASS_ANNOTATION];
  const annotation = claim.value?.metadata.annotations?.[STORAGE_CLASS_ANNOTATION];
  const fillsInClass =
    old.storageClassName === undefined && (annotated === undefined || annotated === spec.value.storageClassName);
  claim
    .at('metadata')
    .at('annotations')
    .child(STORAGE_CLASS_ANNOTATION)
    .holding(annotation ?? (fillsInClass ? annotated : undefined) ?? '')
    .unchanged(annotated ?? '');
  // The volume and the class may each be filled in once. A bound claim may grow.
  const fixedPart = (each: PersistentVolumeClaimSpec) => ({
    ...each,
    ...mirroredSources(each),
    volumeName: old.volumeName ? each.volumeName : '',
    storageClassName: fillsInClass ? '' : each.storageClassName,
    ...(status.phase === 'Bound' && {
      resources: {
        ...each.resources,
        requests: each.resources?.requests && { ...each.resources.requests, storage: '' },
      },
      volumeAttributesClassName: '',
    }),
  });
  if (!equalJson(fixedPart(spec.value), fixedPart(old))) {
    spec.forbidden(
      'spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims',
    );
  }
  spec.at('volumeMode').reportedAt(claim.child('volumeMode')).unchanged(old.volumeMode);
  const className = spec.at('volumeAttributesClassName');
  if (
    status.currentVolumeAttributesClassName !== undefined &&
    !className.value &&
    className.value !== old.volumeAttributesClassName
  ) {
    const change = className.value === undefined ? 'nil' : 'an empty string';
    className.forbidden(`update to ${change} is forbidden when status.currentVolumeAttributesClassName is not nil`);
  }
  const wanted = spec.value.resources?.requests?.storage ?? '0';
  const isSmaller = compareQuantities(wanted, old.resources?.requests?.storage ?? '0') < 0;
  if (isSmaller && compareQuantities(wanted, status.capacity?.storage ?? '0') <= 0) {
    spec.at('resources').at('requests').child('storage').forbidden('field can not be less than status.capacity');
  }
}
