import { Environment, type Optional } from '@marcbachmann/cel-js';
import { replacementFor } from '../adapt.ts';
import { charge, weigh } from '../meter.ts';

export function addOptionals(library: Environment): void {
  function areEqual(first: Optional, second: Optional): boolean {
    if (!first.hasValue() || !second.hasValue()) return first.hasValue() === second.hasValue();
    const values = { left: first.value(), right: second.value() };
    charge(weigh(values));
    return valuesAreEqual(values);
  }

  const valuesAreEqual = new Environment({ unlistedVariablesAreDyn: true }).parse('left == right');
  library
    .registerFunction(`optional.${replacementFor('value')}(): dyn`, (optional: Optional) => optional.value())
    .registerOperator('optional<V> == optional<V>', areEqual)
    .registerOperator('google.protobuf.Duration == null', () => false)
    .registerOperator('google.protobuf.Timestamp == null', () => false);
}
