import type { JobSpec, PodFailurePolicyOnExitCodesRequirement, PodSpec, SuccessPolicy } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { nonNegative, qualifiedName } from '../validation/formats.ts';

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
    if ((indexes.value?.length ?? 0) > MAX_INDEXES_LENGTH) indexes.tooLong(MAX_INDEXES_LENGTH);
    else if (indexes.value !== undefined && !areIndexes(indexes.value, completions)) {
      indexes.invalid(`error parsing succeededIndexes: must be increasing indexes or ranges below ${completions}`);
    }
    const count = rule.at('succeededCount').is(nonNegative);
    if ((count.value ?? 0) > completions) {
      count.invalid(`must be less than or equal to ${completions} (the number of specified completions)`);
    }
  }
}

/** Such as `0,2-4`. */
function areIndexes(text: string, completions: number): boolean {
  if (!text.split(',').every((range) => /^\d+(-\d+)?$/.test(range))) return false;
  const bounds = [...text.split(/[,-]/).map(Number), completions];
  return bounds.every((bound, index) => bound > (bounds[index - 1] ?? -1));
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
  if (container.isSet && ![...containers, ...initContainers].some(({ name }) => name === container.value)) {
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
