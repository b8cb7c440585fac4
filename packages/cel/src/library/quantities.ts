import { Quantity } from '@coracle/api';
import type { Environment } from '@marcbachmann/cel-js';

const ONE = 10n ** 9n;
const isInteger = ({ nanos }: Quantity) => nanos % ONE === 0n && BigInt.asIntN(64, nanos / ONE) === nanos / ONE;

const sign = (quantity: Quantity) => BigInt(quantity.compare(Quantity.zero));

function asInteger(quantity: Quantity): bigint {
  if (!isInteger(quantity)) throw new Error('cannot convert value to integer');
  return quantity.nanos / ONE;
}

export function addQuantities(library: Environment): void {
  library
    .registerType('Quantity', Quantity.prototype.constructor)
    .registerOperator('Quantity == Quantity', (left: Quantity, right) => left.compare(right) === 0)
    .registerFunction('quantity(string): Quantity', (text) => Quantity.parse(text))
    .registerFunction('isQuantity(string): bool', (text) => Quantity.tryParse(text) !== undefined)
    .registerFunction('Quantity.isInteger(): bool', isInteger)
    .registerFunction('Quantity.asInteger(): int', asInteger)
    .registerFunction('Quantity.asApproximateFloat(): double', ({ nanos }: Quantity) => Number(nanos) / 1e9)
    .registerFunction('Quantity.sign(): int', sign)
    .registerFunction('sign(Quantity): int', sign)
    .registerFunction('Quantity.add(Quantity): Quantity', (left: Quantity, right) => left.add(right))
    .registerFunction('Quantity.add(int): Quantity', (left: Quantity, right) => left.add(Quantity.fromValue(right)))
    .registerFunction('Quantity.sub(Quantity): Quantity', (left: Quantity, right) => left.subtract(right))
    .registerFunction('Quantity.sub(int): Quantity', (left: Quantity, right) =>
      left.subtract(Quantity.fromValue(right)),
    )
    .registerFunction('Quantity.isGreaterThan(Quantity): bool', (left: Quantity, right) => left.compare(right) > 0)
    .registerFunction('Quantity.isLessThan(Quantity): bool', (left: Quantity, right) => left.compare(right) < 0)
    .registerFunction('Quantity.compareTo(Quantity): int', (left: Quantity, right) => BigInt(left.compare(right)));
}
