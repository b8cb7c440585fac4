import { type Deployment, type DeploymentStrategy, Deployments } from '@coracle/api';
import { column, selectorText, table, templateColumns, wide } from '../kind/columns.ts';
import { disabled } from '../kind/disabled-fields.ts';
import { scaleSubresource } from '../kind/scale.ts';
import { builtIn } from '../kind/served.ts';
import { defaultTemplate } from '../pod/defaults.ts';
import { disabledInPodSpec } from '../pod/disabled-fields.ts';
import { type Field, validating } from '../validation/field.ts';
import { nonNegative } from '../validation/formats.ts';
import { checkPodCount, checkPodShare, checkReplicated, isZero, workloadWarnings } from './selected-template.ts';
import { deploymentStatus } from './status.ts';

export const deploymentKind = builtIn(Deployments, {
  defaults({ spec }) {
    spec.replicas ??= 1;
    spec.revisionHistoryLimit ??= 10;
    spec.progressDeadlineSeconds ??= 600;
    spec.strategy.type ||= 'RollingUpdate';
    if (spec.strategy.type === 'RollingUpdate') {
      spec.strategy.rollingUpdate = { maxUnavailable: '25%', maxSurge: '25%', ...spec.strategy.rollingUpdate };
    }
    defaultTemplate(spec.template);
  },
  dropDisabledFields: disabled(...disabledInPodSpec('spec.template.spec'), 'status.terminatingReplicas'),
  validate: validating(checkDeployment),
  warnings: workloadWarnings,
  // Its annotations are copied to its ReplicaSet, so a change to them is work for the controller too.
  generationOf: ({ spec, metadata }) => [spec, metadata.annotations ?? {}],
  columns: table<Deployment>(
    column('Ready', ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}`),
    column('Up-to-date', ({ status }) => status.updatedReplicas ?? 0),
    column('Available', ({ status }) => status.availableReplicas ?? 0),
    ...templateColumns<Deployment>(({ spec }) => spec.template),
    wide('Selector', ({ spec }) => selectorText(spec.selector)),
  ),
  subresources: {
    status: { ...deploymentStatus, unowned: ['spec', 'metadata.labels'], prepare: keepLabels },
    scale: scaleSubresource<Deployment>(({ spec }) => spec.selector),
  },
});

function checkDeployment(deployment: Field<Deployment>, old: Deployment | undefined): void {
  const spec = deployment.at('spec');
  checkReplicated(spec, old?.spec);
  checkStrategy(spec.at('strategy'));
  spec.at('revisionHistoryLimit').is(nonNegative);
  const deadline = spec.at('progressDeadlineSeconds').is(nonNegative);
  if ((deadline.value ?? 0) <= (spec.value?.minReadySeconds ?? 0))
    deadline.invalid('must be greater than minReadySeconds');
}

function checkStrategy(strategy: Field<DeploymentStrategy>): void {
  const type = strategy.at('type').reportedAt(strategy).oneOf(['Recreate', 'RollingUpdate']).value;
  const rolling = strategy.at('rollingUpdate');
  if (type === 'Recreate') rolling.absent("may not be specified when strategy `type` is 'Recreate'");
  if (type !== 'RollingUpdate') return;
  const unavailable = rolling.at('maxUnavailable');
  checkPodShare(unavailable);
  checkPodCount(rolling.at('maxSurge'));
  if (isZero(unavailable) && isZero(rolling.at('maxSurge'))) unavailable.invalid('may not be 0 when `maxSurge` is 0');
}

function keepLabels({ metadata }: Deployment, old: Deployment): void {
  metadata.labels = old.metadata.labels;
}
