import {
  equalJson,
  type StatefulSet,
  type StatefulSetSpec,
  StatefulSets,
  type StatefulSetUpdateStrategy,
} from '@coracle/api';
import { column, table, templateColumns } from '../kind/columns.ts';
import { disabled } from '../kind/disabled-fields.ts';
import { scaleSubresource } from '../kind/scale.ts';
import { builtIn, specOf } from '../kind/served.ts';
import { defaultTemplate } from '../pod/defaults.ts';
import { disabledInPodSpec } from '../pod/disabled-fields.ts';
import { checkTemplate } from '../pod/spec.ts';
import { checkClaimSpec, defaultClaim, ignoredInClaim, sizeWarnings } from '../storage/claim.ts';
import { type Field, validating } from '../validation/field.ts';
import { dnsLabel, emptyOr, nonNegative } from '../validation/formats.ts';
import { checkLongRunning, checkNotEmpty, checkSelection, templateWarnings } from './selected-template.ts';
import { statefulSetStatus } from './status.ts';

const CHANGEABLE = [
  'replicas',
  'ordinals',
  'template',
  'updateStrategy',
  'revisionHistoryLimit',
  'persistentVolumeClaimRetentionPolicy',
  'minReadySeconds',
];

export const statefulSetKind = builtIn(StatefulSets, {
  defaults,
  dropDisabledFields: disabled(
    ...disabledInPodSpec('spec.template.spec'),
    'spec.updateStrategy.rollingUpdate.maxUnavailable',
  ),
  // Its name goes into its pods' host names.
  validateName: dnsLabel,
  validate: validating(checkStatefulSet),
  warnings,
  generationOf: specOf,
  columns: table<StatefulSet>(
    column('Ready', ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}`),
    ...templateColumns<StatefulSet>(({ spec }) => spec.template),
  ),
  subresources: { status: statefulSetStatus, scale: scaleSubresource<StatefulSet>(({ spec }) => spec.selector) },
});

function warnings(set: StatefulSet, old: StatefulSet | undefined): string[] {
  const { volumeClaimTemplates = [], revisionHistoryLimit = 0 } = set.spec;
  const unbounded =
    'spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended';
  return [
    ...templateWarnings(set, old),
    ...(old ? [] : volumeClaimTemplates).flatMap(({ spec }, index) =>
      ignoredInClaim(spec, `spec.volumeClaimTemplates[${index}].spec`),
    ),
    ...volumeClaimTemplates.flatMap(({ spec }, index) =>
      sizeWarnings(spec, `spec.volumeClaimTemplates[${index}]${old ? '.Spec' : ''}`),
    ),
    ...(revisionHistoryLimit < 0 ? [unbounded] : []),
  ];
}

function defaults({ spec }: StatefulSet): void {
  spec.replicas ??= 1;
  spec.revisionHistoryLimit ??= 10;
  spec.podManagementPolicy ||= 'OrderedReady';
  if (!spec.updateStrategy?.type)
    spec.updateStrategy = { type: 'RollingUpdate', rollingUpdate: { ...spec.updateStrategy?.rollingUpdate } };
  const { type, rollingUpdate } = spec.updateStrategy;
  if (type === 'RollingUpdate' && rollingUpdate) rollingUpdate.partition ??= 0;
  const retention = spec.persistentVolumeClaimRetentionPolicy;
  spec.persistentVolumeClaimRetentionPolicy = { whenDeleted: 'Retain', whenScaled: 'Retain', ...retention };
  defaultTemplate(spec.template);
  for (const claim of spec.volumeClaimTemplates ?? []) {
    defaultClaim(Object.assign(claim, { apiVersion: 'v1', kind: 'PersistentVolumeClaim' }));
  }
}

function checkStatefulSet(set: Field<StatefulSet>, old: StatefulSet | undefined): void {
  const spec = set.at('spec');
  if (!spec.value) return;
  const policy = spec.at('podManagementPolicy');
  if (policy.value !== 'OrderedReady' && policy.value !== 'Parallel')
    policy.invalid("must be 'OrderedReady' or 'Parallel'");
  checkStrategy(spec.at('updateStrategy'));
  for (const key of ['whenDeleted', 'whenScaled'] as const) {
    spec.at('persistentVolumeClaimRetentionPolicy').at(key).oneOf(['Retain', 'Delete']);
  }
  if (!old) {
    for (const claim of spec.at('volumeClaimTemplates').items()) checkClaimSpec(claim.at('spec'));
    spec.at('serviceName').is(emptyOr(dnsLabel));
  }
  spec.at('replicas').is(nonNegative);
  spec.at('ordinals').at('start').is(nonNegative);
  spec.at('minReadySeconds').is(nonNegative);
  checkNotEmpty(spec.at('selector').required(), 'statefulset');
  if (checkSelection(spec, undefined))
    checkTemplate(spec.at('template').holding(withClaimVolumes(spec.value).template));
  else spec.at('selector').invalid('');
  checkLongRunning(spec.at('template'), 'StatefulSet');
  if (old && !equalJson(fixedPart(spec.value), fixedPart(old.spec))) {
    const quoted = CHANGEABLE.map((name) => `'${name}'`);
    const allowed = `${quoted.slice(0, -1).join(', ')} and ${quoted.at(-1)}`;
    spec.forbidden(`updates to statefulset spec for fields other than ${allowed} are forbidden`);
  }
}

function checkStrategy(strategy: Field<StatefulSetUpdateStrategy>): void {
  const rolling = strategy.at('rollingUpdate');
  const type = strategy.value?.type;
  if (type === 'RollingUpdate') rolling.at('partition').is(nonNegative);
  else if (type !== 'OnDelete') strategy.invalid("must be 'RollingUpdate' or 'OnDelete'");
  else if (rolling.isSet) rolling.invalid("only allowed for updateStrategy 'RollingUpdate'");
}

/** Each claim template becomes a volume of every pod, so containers may mount it by name. The controller sets the host names. */
function withClaimVolumes(spec: StatefulSetSpec): StatefulSetSpec {
  const { template, volumeClaimTemplates = [] } = spec;
  const names = new Set(volumeClaimTemplates.map(({ metadata }) => metadata.name));
  const volumes = [
    ...[...names].map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
    ...(template.spec.volumes ?? []).filter(({ name }) => !names.has(name)),
  ];
  return {
    ...spec,
    template: { ...template, spec: { ...template.spec, volumes, hostname: undefined, subdomain: undefined } },
  };
}

function fixedPart(spec: StatefulSetSpec): object {
  return Object.fromEntries(Object.entries(spec).filter(([key]) => !CHANGEABLE.includes(key)));
}
