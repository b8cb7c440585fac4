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
export function checkSelectedTemplate(spec: Field<Selecting>, old: Selecting | undefined): void {
  const selector = spec.at('selector').required();
  checkLabelSelector(selector);
  const labels = spec.at('template').at('metadata').at('labels');
  if (!matchesSelector(selector.value, labels.value))
    labels.or({}).invalid('`selector` does not match template `labels`');
  checkTemplate(spec.at('template'));
  if (old) selector.unchanged(old.selector);
}

/** For the controllers whose pods are meant to run for ever. */
export function checkLongRunning(
  spec: Field<Selecting & { minReadySeconds?: number }>,
  old: Selecting | undefined,
  kind: string,
): void {
  checkSelectedTemplate(spec, old);
  const selector = spec.at('selector');
  if (selector.value && isEmptySelector(selector.value))
    selector.invalid(`empty selector is invalid for ${kind.toLowerCase()}`);
  spec.at('minReadySeconds').is(nonNegative);
  const podSpec = spec.at('template').at('spec');
  podSpec.at('restartPolicy').oneOf(['Always']);
  podSpec.at('activeDeadlineSeconds').absent(`activeDeadlineSeconds in ${kind} is not Supported`);
}

export function templateWarnings(
  workload: KubeObject & { spec: { template?: PodTemplateSpec } },
  old: unknown,
): string[] {
  const ofName = old ? [] : hostnameWarnings(workload.metadata.name, 'Pod names and hostnames');
  return [...ofName, ...podWarnings(workload.spec.template?.spec, 'spec.template.spec')];
}

/** A number of pods, such as `maxSurge`: so many, or a percentage. */
export function checkPodCount(count: Field<number | string>): void {
  count.is((value) => (typeof value === 'string' ? percent(value) : nonNegative(value)));
}

/** A count that cannot be more than all of the pods, such as `maxUnavailable`. */
export function checkPodShare(count: Field<number | string>): void {
  checkPodCount(count);
  if (typeof count.value === 'string' && Number.parseInt(count.value, 10) > 100)
    count.invalid('must not be greater than 100%');
}

export const isZero = (count: Field<number | string>): boolean => !Number.parseInt(String(count.value), 10);
