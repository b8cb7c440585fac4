import {
  matchesSelector,
  type ReplicaSet,
  ReplicaSets,
  type ReplicationController,
  ReplicationControllers,
} from '@coracle/api';
import { count, labelsText, selectorText, table, templateColumns, wide } from '../kind/columns.ts';
import { disabled } from '../kind/disabled-fields.ts';
import type { Column } from '../kind/kind.ts';
import { scaleSubresource } from '../kind/scale.ts';
import { builtIn, selectable, specOf } from '../kind/served.ts';
import { defaultTemplate } from '../pod/defaults.ts';
import { disabledInPodSpec } from '../pod/disabled-fields.ts';
import { checkTemplate } from '../pod/spec.ts';
import { validating } from '../validation/field.ts';
import { nonNegative } from '../validation/formats.ts';
import { checkLongRunning, checkReplicated, workloadWarnings } from './selected-template.ts';
import { replicaStatus } from './status.ts';

type Replicated = ReplicaSet | ReplicationController;

const replicaColumns: Column<Replicated>[] = [
  count('Desired', ({ spec }) => spec.replicas),
  count('Current', ({ status }) => status.replicas),
  count('Ready', ({ status }) => status.readyReplicas),
  ...templateColumns<Replicated>(({ spec }) => spec.template),
];

const fields = selectable<Replicated>({ 'status.replicas': ({ status }) => String(status.replicas ?? 0) });

export const replicaSetKind = builtIn(ReplicaSets, {
  defaults({ spec }) {
    spec.replicas ??= 1;
    defaultTemplate(spec.template);
  },
  dropDisabledFields: disabled(...disabledInPodSpec('spec.template.spec'), 'status.terminatingReplicas'),
  validate: validating((set, old) => checkReplicated(set.at('spec'), old?.spec)),
  warnings: workloadWarnings,
  generationOf: specOf,
  columns: table<ReplicaSet>(
    ...replicaColumns,
    wide('Selector', ({ spec }) => selectorText(spec.selector)),
  ),
  fields,
  subresources: { status: replicaStatus, scale: scaleSubresource<ReplicaSet>(({ spec }) => spec.selector) },
});

/** The ReplicaSet's forerunner. Its selector is plain labels, which may change and default to the template's. */
export const replicationControllerKind = builtIn(ReplicationControllers, {
  defaults({ metadata, spec }) {
    spec.replicas ??= 1;
    defaultTemplate(spec.template);
    const labels = spec.template?.metadata?.labels;
    if (!labels) return;
    spec.selector ??= { ...labels };
    metadata.labels ??= { ...labels };
  },
  dropDisabledFields: disabled(...disabledInPodSpec('spec.template.spec')),
  validate: validating((controller) => {
    const spec = controller.at('spec');
    spec.at('replicas').is(nonNegative);
    spec.at('minReadySeconds').is(nonNegative);
    const matchLabels = spec.at('selector').required().value;
    const template = spec.at('template').required();
    if (!template.value) return;
    const labels = template.at('metadata').at('labels');
    if (matchLabels && !matchesSelector({ matchLabels }, labels.value))
      labels.or({}).invalid('`selector` does not match template `labels`');
    checkTemplate(template);
    checkLongRunning(template, 'ReplicationController');
  }),
  warnings: workloadWarnings,
  generationOf: specOf,
  deletion: { propagation: 'Orphan' },
  columns: table<ReplicationController>(
    ...replicaColumns,
    wide('Selector', ({ spec }) => labelsText(spec.selector)),
  ),
  fields,
  subresources: {
    status: replicaStatus,
    scale: scaleSubresource<ReplicationController>(({ spec }) => ({ matchLabels: spec.selector })),
  },
});
