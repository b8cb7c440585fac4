import type {
  LabelSelector,
  PodAffinity,
  PodAffinityTerm,
  PodSpec,
  Toleration,
  TopologySpreadConstraint,
} from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { dnsLabel, type Format, labelValue, positive, qualifiedName } from '../validation/formats.ts';
import { checkLabelSelector, checkLabels, checkNodeSelector, checkNodeSelectorTerm } from '../validation/selectors.ts';

export const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const weight: Format<number> = (value) => (value >= 1 && value <= 100 ? [] : ['must be in the range 1-100']);

/** The fields that say where a pod may run. */
export function checkScheduling(spec: Field<PodSpec>): void {
  checkLabels(spec.at('nodeSelector'));
  const affinity = spec.at('affinity');
  checkNodeSelector(affinity.at('nodeAffinity').at(REQUIRED));
  for (const term of affinity.at('nodeAffinity').at(PREFERRED).items()) {
    term.at('weight').or(0).is(weight);
    checkNodeSelectorTerm(term.at('preference'), true);
  }
  checkPodAffinity(affinity.at('podAffinity'));
  checkPodAffinity(affinity.at('podAntiAffinity'));
  const gates = new Set<string>();
  for (const gate of spec.at('schedulingGates').items()) {
    gate.at('name').reportedAt(gate).mustBe(qualifiedName).uniqueIn(gates);
  }
  checkSpread(spec.at('topologySpreadConstraints'));
  spec.at('tolerations').items().forEach(checkToleration);
}

function checkPodAffinity(affinity: Field<PodAffinity>): void {
  affinity.at(REQUIRED).items().forEach(checkAffinityTerm);
  for (const term of affinity.at(PREFERRED).items()) {
    term.at('weight').or(0).is(weight);
    checkAffinityTerm(term.at('podAffinityTerm'));
  }
}

function checkAffinityTerm(term: Field<PodAffinityTerm>): void {
  checkLabelSelector(term.at('labelSelector'));
  checkLabelSelector(term.at('namespaceSelector'));
  for (const namespace of term.value?.namespaces ?? []) term.child('namespace').holding(namespace).mustBe(dnsLabel);
  checkLabelKeys(term.at('matchLabelKeys'), term.value?.labelSelector);
  checkLabelKeys(term.at('mismatchLabelKeys'), term.value?.labelSelector);
  checkKeysAgainstSelector(term.at('matchLabelKeys'), term);
  const mismatched = new Set(term.value?.mismatchLabelKeys);
  for (const key of term.at('matchLabelKeys').items()) {
    if (mismatched.has(key.value ?? '')) key.invalid('exists in both matchLabelKeys and mismatchLabelKeys');
  }
  term.at('topologyKey').required('can not be empty').mustBe(qualifiedName);
}

function checkLabelKeys(keys: Field<string[]>, selector: LabelSelector | undefined): void {
  if (!selector) keys.absent('must not be specified when labelSelector is not set');
  else for (const key of keys.items()) key.mustBe(qualifiedName);
}

/** A pod has these keys written into its selector when it is created, so only a second mention there is a fault. */
function checkKeysAgainstSelector(keys: Field<string[]>, term: Field<{ labelSelector?: LabelSelector }>): void {
  if (!keys.isSet) return;
  const { matchLabels = {}, matchExpressions = [] } = term.value?.labelSelector ?? {};
  const byName = new Map(
    keys
      .reportedAt(term)
      .items()
      .map((key) => [key.value, key]),
  );
  const selected = new Set(Object.keys(matchLabels));
  for (const { key } of matchExpressions) {
    if (selected.has(key)) byName.get(key)?.invalid('exists in both matchLabelKeys and labelSelector');
    selected.add(key);
  }
}

function checkSpread(constraints: Field<TopologySpreadConstraint[]>): void {
  // Of two that are alike, Kubernetes blames the first.
  const seen = new Set<string>();
  for (const constraint of constraints.items().reverse()) {
    constraint.at('maxSkew').or(0).is(positive);
    const key = constraint.at('topologyKey').required('can not be empty').value;
    const action = constraint.at('whenUnsatisfiable').mustBeOneOf(['DoNotSchedule', 'ScheduleAnyway']).value;
    constraint
      .child('{topologyKey, whenUnsatisfiable}')
      .holding(`{${key ?? ''}, ${action ?? ''}}`)
      .uniqueIn(seen);
    const minDomains = constraint.at('minDomains').is(positive);
    if (minDomains.isSet && action !== 'DoNotSchedule') {
      minDomains.invalid(`can only use minDomains if whenUnsatisfiable=DoNotSchedule, not ${action}`);
    }
    constraint.at('nodeAffinityPolicy').oneOf(['Honor', 'Ignore']);
    constraint.at('nodeTaintsPolicy').oneOf(['Honor', 'Ignore']);
    checkLabelKeys(constraint.at('matchLabelKeys'), constraint.value?.labelSelector);
    checkKeysAgainstSelector(constraint.at('matchLabelKeys'), constraint);
    checkLabelSelector(constraint.at('labelSelector'));
  }
}

function checkToleration(toleration: Field<Toleration>): void {
  const key = toleration.at('key').is(qualifiedName);
  const operator = toleration.at('operator');
  const effect = toleration.at('effect');
  if (!key.isSet && operator.value !== 'Exists') {
    operator.invalid('operator must be Exists when `key` is empty, which means "match all values and all keys"');
  }
  if (toleration.at('tolerationSeconds').isSet && effect.value !== 'NoExecute') {
    effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set");
  }
  const value = toleration.at('value').reportedAt(operator);
  if ((operator.value ?? 'Equal') === 'Equal') value.is(labelValue);
  else if (operator.value === 'Exists' && value.isSet) value.invalid("value must be empty when `operator` is 'Exists'");
  operator.oneOf(['Equal', 'Exists']);
  effect.oneOf(TAINT_EFFECTS);
}
