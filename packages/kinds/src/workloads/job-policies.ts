import type { JobSpec, PodFailurePolicyOnExitCodesRequirement, PodSpec, SuccessPolicy } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { nonNegative, qualifiedName } from '../validation/formats.ts';
import { countIndexes, parseIndexes } from './job-indexes.ts';

const MAX_RULES = 20;
const MAX_INDEXES_LENGTH = 64 * 1024;
const ACTIONS = ['Count', 'FailIndex', 'FailJob', 'Ignore'];

export function checkSuccessPolicy(policy: Field<SuccessPolicy>, completions: number): void {
  const rules = policy.at('rules').required('at least one rules must be specified when the successPolicy is specified');
  for (const rule of rules.atMostItems(MAX_RULES).items()) {
    if (rule.keysSet(['succeededCount', 'succeededIndexes']).length === 0) {
      rule.missing('at least one of succeededCount or succeededIndexes must be specified');
    }
    const indexes = rule.at('succeededIndexes');
    const isTooLong = (indexes.value?.length ?? 0) > MAX_INDEXES_LENGTH;
    if (isTooLong) indexes.tooLong(MAX_INDEXES_LENGTH);
    const ranges = isTooLong ? [] : parseIndexes(indexes.value ?? '', completions);
    if (typeof ranges === 'string') indexes.invalid(`error parsing succeededIndexes: ${ranges}`);
    const count = rule.at('succeededCount').is(nonNegative);
    const refuseAbove = (most: number, what: string) =>
      count.is((value) => (value > most ? [`must be less than or equal to ${most} (the number of ${what})`] : []));
    refuseAbove(completions, 'specified completions');
    if (indexes.value !== undefined) {
      refuseAbove(
        typeof ranges === 'string' ? 0 : countIndexes(ranges),
        'indexes in the specified succeededIndexes field',
      );
    }
  }
}

export function checkFailurePolicy(spec: Field<JobSpec>): void {
  for (const rule of spec.at('podFailurePolicy').at('rules').atMostItems(MAX_RULES).items()) {
    const action = rule
      .at('action')
      .required(`valid values: ["${ACTIONS.join('" "')}"]`)
      .oneOf(ACTIONS);
    if (action.value === 'FailIndex' && !spec.at('backoffLimitPerIndex').isSet) {
      action.invalid('requires the backoffLimitPerIndex to be set');
    }
    rule.at('onExitCodes').ifSet((codes) => checkExitCodes(codes, spec.value?.template.spec));
    for (const pattern of rule.at('onPodConditions').atMostItems(MAX_RULES).items()) {
      pattern.at('type').mustBe(qualifiedName);
      pattern.at('status').oneOf(['False', 'True', 'Unknown']);
    }
    const triggers = rule.keysSet(['onExitCodes', 'onPodConditions']).length;
    if (triggers > 1) rule.invalid('specifying both OnExitCodes and OnPodConditions is not supported');
    if (triggers === 0) rule.invalid('specifying one of OnExitCodes and OnPodConditions is required');
  }
}

function checkExitCodes(codes: Field<PodFailurePolicyOnExitCodesRequirement>, pod: PodSpec | undefined): void {
  const operator = codes.at('operator').required('valid values: ["In" "NotIn"]').oneOf(['In', 'NotIn']).value;
  const { containers = [], initContainers = [] } = pod ?? {};
  const container = codes.at('containerName');
  if (
    container.value !== undefined &&
    ![...containers, ...initContainers].some(({ name }) => name === container.value)
  ) {
    container.invalid('must be one of the container or initContainer names in the pod template');
  }
  const values = codes.at('values').atMostItems(255);
  if (!values.isSet) values.or([]).invalid('at least one value is required');
  const seen = new Set<number>();
  for (const code of values.items()) {
    if (code.uniqueIn(seen).value === 0 && operator === 'In') code.invalid('must not be 0 for the In operator');
  }
  if (values.value?.some((code, index, all) => code < (all[index - 1] ?? code))) values.invalid('must be ordered');
}
