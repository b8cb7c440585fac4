import { Quantity } from '@coracle/api';

/** Resources as plain numbers, which are quick to add: CPU in millicores, the rest in whole units. */
export type Amounts = Map<string, number>;

export function toAmounts(quantities: Iterable<readonly [string, Quantity | string]>): Amounts {
  const amounts: Amounts = new Map();
  for (const [name, given] of quantities) {
    const quantity = typeof given === 'string' ? Quantity.parse(given) : given;
    const amount = name === 'cpu' ? quantity.millis : quantity.value;
    if (amount > 0) amounts.set(name, amount);
  }
  return amounts;
}

export function sameAmounts(a: Amounts, b: Amounts): boolean {
  return a.size === b.size && [...a].every(([name, amount]) => b.get(name) === amount);
}

/** Adds to a counter, and drops it at zero so that the map does not outgrow what it counts. */
export function count<Key>(counters: Map<Key, number>, key: Key, change: number): void {
  const total = (counters.get(key) ?? 0) + change;
  if (total === 0) counters.delete(key);
  else counters.set(key, total);
}
