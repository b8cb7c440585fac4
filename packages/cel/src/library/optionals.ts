import { Environment, Optional } from '@marcbachmann/cel-js';
import { replacementFor } from '../engine/adapt.ts';
import { addBinding } from './comprehensions.ts';

const isZero = (value: unknown) => !value || (typeof value === 'object' && isEmptyCollection(value));
function isEmptyCollection(value: object): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return value instanceof Map ? value.size === 0 : Object.keys(value).length === 0;
}
const unwrap = (list: Optional[]) => list.filter((item) => item.hasValue()).map((item) => item.value());

export function addOptionals(library: Environment): void {
  function areEqual(first: Optional, second: Optional): boolean {
    if (!first.hasValue() || !second.hasValue()) return first.hasValue() === second.hasValue();
    const values = { left: first.value(), right: second.value() };
    return valuesAreEqual(values);
  }

  const valuesAreEqual = new Environment({ unlistedVariablesAreDyn: true }).parse('left == right');
  addBinding<Optional>(library, 'optional.optMap', 'optional', (optional, body) =>
    optional.hasValue() ? Optional.of(body(optional.value())) : optional,
  );
  addBinding<Optional>(library, 'optional.optFlatMap', 'optional', (optional, body) =>
    optional.hasValue() ? body(optional.value()) : optional,
  );
  library
    .registerFunction('OptionalNamespace.ofNonZeroValue(A): optional<A>', (_, value) =>
      isZero(value) ? Optional.none() : Optional.of(value),
    )
    .registerFunction('OptionalNamespace.unwrap(list): list', (_, list) => unwrap(list))
    .registerFunction('list.unwrapOpt(): list', unwrap)
    .registerFunction(`optional.${replacementFor('value')}(): dyn`, (optional: Optional) => optional.value())
    .registerOperator('optional<V> == optional<V>', areEqual);
}
