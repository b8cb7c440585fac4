import type { Condition } from '@coracle/api';
import type { Field } from './field.ts';
import { type Format, nonNegative, qualifiedName } from './formats.ts';

const REASON = '[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?';
const reasonPattern = new RegExp(`^${REASON}$`);
const MAX_REASON = 1024;
const MAX_MESSAGE = 32 * 1024;

const reasonFormat: Format = (reason) =>
  reasonPattern.test(reason)
    ? []
    : [
        `a condition reason must start with alphabetic character, optionally followed by a string of alphanumeric characters or '_,:', and must end with an alphanumeric character or '_' (e.g. 'my_name',  or 'MY_NAME',  or 'MyName',  or 'ReasonA,ReasonB',  or 'ReasonA:ReasonB', regex used for validation is '${REASON}')`,
      ];

/** The standard form of conditions. Most of the older kinds have forms of their own, which Kubernetes does not check. */
export function checkConditions(conditions: Field<Condition[]>): void {
  const types = new Set<string>();
  for (const condition of conditions.items()) {
    condition.at('type').mustBe(qualifiedName).uniqueIn(types);
    condition.at('status').mustBeOneOf(['False', 'True', 'Unknown']);
    condition
      .at('observedGeneration')
      .is((count) => nonNegative(count).map(() => 'must be greater than or equal to zero'));
    condition.at('lastTransitionTime').required();
    const reason = condition.at('reason').required().is(reasonFormat);
    if ((reason.value?.length ?? 0) > MAX_REASON) reason.tooLong(MAX_REASON);
    if (Buffer.byteLength(condition.value?.message ?? '') > MAX_MESSAGE) condition.at('message').tooLong(MAX_MESSAGE);
  }
}
