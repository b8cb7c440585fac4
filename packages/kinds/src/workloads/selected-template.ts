// What the kinds that make pods from a template have in common.
import { type KubeObject, type LabelSelector, matchesSelector, type PodTemplateSpec } from '@coracle/api';
import { checkTemplate } from '../pod/spec.ts';
import { hostnameWarnings, podWarnings } from '../pod/warnings.ts';
import type { Field } from '../validation/field.ts';
import { nonNegative, percent } from '../validation/formats.ts';
import { checkLabelSelector, isEmptySelector } from '../validation/selectors.ts';

interface Selecting {
  selector?: LabelSelector;
  template: PodTemplateSpec;
}

/** A controller finds its pods by its selector. If its template did not match, it would create pods for ever. */
export function checkSelection(spec: Field<Selecting>, old: Selecting | undefined): boolean {
  const selector = spec.at('selector');
  const isValid = selector.passes(checkLabelSelector);
  const labels = spec.at('template').at('metadata').at('labels');
  if (isValid && !matchesSelector(selector.value, labels.value))
    labels.or({}).invalid('`selector` does not match template `labels`');
  if (old) selector.unchanged(old.selector);
  return isValid;
}

export function checkNotEmpty(selector: Field<LabelSelector>, kind: string): void {
  if (selector.value && isEmptySelector(selector.value)) selector.invalid(`empty selector is invalid for ${kind}`);
}

/** For the controllers whose pods are meant to run for ever. */
export function checkLongRunning(template: Field<PodTemplateSpec>, kind: string): void {
  const podSpec = template.at('spec');
  podSpec.at('restartPolicy').oneOf(['Always']);
  podSpec.at('activeDeadlineSeconds').absent(`activeDeadlineSeconds in ${kind} is not Supported`);
}

/** A Deployment and a ReplicaSet share these rules, and each borrows the other's name for a message. */
export function checkReplicated(
  spec: Field<Selecting & { replicas?: number; minReadySeconds?: number }>,
  old: Selecting | undefined,
): void {
  spec.at('replicas').is(nonNegative);
  spec.at('minReadySeconds').is(nonNegative);
  checkNotEmpty(spec.at('selector').required(), 'deployment');
  if (!checkSelection(spec, old)) {
    spec.at('selector').invalid('invalid label selector');
    return;
  }
  checkTemplate(spec.at('template'));
  checkLongRunning(spec.at('template'), 'ReplicaSet');
}

type Workload = KubeObject & { spec: { template?: PodTemplateSpec } };

/** A change of the metadata alone does not repeat them. */
export function templateWarnings({ metadata, spec }: Workload, old: KubeObject | undefined): string[] {
  return old && metadata.generation === old.metadata.generation ? [] : podWarnings(spec.template, 'spec.template.');
}

/** For the kinds whose pods are named after them. */
export function workloadWarnings(workload: Workload, old: KubeObject | undefined): string[] {
  const ofName = old ? [] : hostnameWarnings(workload.metadata.name, 'Pod names and hostnames');
  return [...ofName, ...templateWarnings(workload, old)];
}

/** A number of pods, such as `maxSurge`: so many, or a percentage. */
export function checkPodCount(count: Field<number | string>): void {
  count.is((value) => (typeof value === 'string' ? percent(value) : nonNegative(value)));
}

/** A count that cannot be more than all of the pods, such as `maxUnavailable`. */
export function checkPodShare(count: Field<number | string>): void {
  checkPodCount(count);
  if (typeof count.value === 'string' && /^\d+%$/.test(count.value) && Number.parseInt(count.value, 10) > 100)
    count.invalid('must not be greater than 100%');
}

export const isZero = (count: Field<number | string>): boolean => !Number(String(count.value).replace(/%$/, ''));
