import { type DaemonSet, DaemonSets, type DaemonSetUpdateStrategy, equalJson } from '@coracle/api';
import { column, count, labelsText, selectorText, table, templateColumns, wide } from '../kind/columns.ts';
import { disabled } from '../kind/disabled-fields.ts';
import { builtIn, specOf } from '../kind/served.ts';
import { defaultTemplate } from '../pod/defaults.ts';
import { disabledInPodSpec } from '../pod/disabled-fields.ts';
import { checkTemplate } from '../pod/spec.ts';
import { type Field, validating } from '../validation/field.ts';
import { nonNegative } from '../validation/formats.ts';
import {
  checkLongRunning,
  checkNotEmpty,
  checkPodShare,
  checkSelection,
  isZero,
  templateWarnings,
} from './selected-template.ts';
import { countingStatus } from './status.ts';

const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';

export const daemonSetKind = builtIn(DaemonSets, {
  defaults({ metadata, spec }) {
    metadata.annotations = { [TEMPLATE_GENERATION]: '0', ...metadata.annotations };
    spec.revisionHistoryLimit ??= 10;
    spec.updateStrategy ??= {};
    spec.updateStrategy.type ||= 'RollingUpdate';
    if (spec.updateStrategy.type === 'RollingUpdate') {
      spec.updateStrategy.rollingUpdate = { maxUnavailable: 1, maxSurge: 0, ...spec.updateStrategy.rollingUpdate };
    } else if (spec.updateStrategy.rollingUpdate) {
      spec.updateStrategy.rollingUpdate = { maxUnavailable: 0, maxSurge: 0, ...spec.updateStrategy.rollingUpdate };
    }
    defaultTemplate(spec.template);
  },
  dropDisabledFields: disabled(...disabledInPodSpec('spec.template.spec')),
  prepareCreate: (set) => countTemplates(set, undefined),
  prepareUpdate: countTemplates,
  validate: validating((set, old) => {
    const spec = set.at('spec');
    checkSelection(spec, old?.spec);
    checkNotEmpty(spec.at('selector'), 'daemonset');
    checkTemplate(spec.at('template'));
    checkLongRunning(spec.at('template'), 'DaemonSet');
    spec.at('minReadySeconds').is(nonNegative);
    checkStrategy(spec.at('updateStrategy'));
    spec.at('revisionHistoryLimit').is(nonNegative);
  }),
  warnings: templateWarnings,
  generationOf: specOf,
  columns: table<DaemonSet>(
    count('Desired', ({ status }) => status.desiredNumberScheduled),
    count('Current', ({ status }) => status.currentNumberScheduled),
    count('Ready', ({ status }) => status.numberReady),
    count('Up-to-date', ({ status }) => status.updatedNumberScheduled),
    count('Available', ({ status }) => status.numberAvailable),
    column('Node Selector', ({ spec }) => labelsText(spec.template.spec.nodeSelector)),
    ...templateColumns<DaemonSet>(({ spec }) => spec.template),
    wide('Selector', ({ spec }) => selectorText(spec.selector)),
  ),
  subresources: { status: { ...countingStatus, prepare: countTemplates } },
});

/** The controller copies this count to its pods' label `pod-template-generation`. */
function countTemplates({ metadata, spec }: DaemonSet, old: DaemonSet | undefined): void {
  const before = Number(old?.metadata.annotations?.[TEMPLATE_GENERATION] ?? 0);
  const count = equalJson(spec.template, old?.spec.template) ? before : before + 1;
  metadata.annotations = { ...metadata.annotations, [TEMPLATE_GENERATION]: String(count) };
}

function checkStrategy(strategy: Field<DaemonSetUpdateStrategy>): void {
  if (strategy.at('type').reportedAt(strategy).oneOf(['RollingUpdate', 'OnDelete']).value !== 'RollingUpdate') return;
  const unavailable = strategy.at('rollingUpdate').at('maxUnavailable');
  const surge = strategy.at('rollingUpdate').at('maxSurge');
  checkPodShare(unavailable);
  checkPodShare(surge);
  if (isZero(unavailable) && isZero(surge)) unavailable.missing('cannot be 0 when maxSurge is 0');
  if (!isZero(unavailable) && !isZero(surge)) surge.invalid('may not be set when maxUnavailable is non-zero');
}
