// Decoding has already refused what is not a quantity, and made the rest canonical.
import { Quantity } from '@coracle/api';
import type { Format } from '../validation/formats.ts';

/** Resource lists are stored with no finer step than `1m`. */
export function roundUpToMilli(amounts: Record<string, string | undefined> | undefined): void {
  if (!amounts) return;
  for (const [name, amount = ''] of Object.entries(amounts)) {
    if (/[nu]$|e-/.test(amount)) amounts[name] = Quantity.parse(amount).roundUpToMillis().toString();
  }
}

export function compareQuantities(left: string, right: string): number {
  return left === right ? 0 : Quantity.parse(left).compare(Quantity.parse(right));
}

/** In its canonical form, an amount has a suffix or an exponent below one only if it needs it. */
export const isWhole = (amount: string): boolean => !/[num]$|e-/.test(amount);

export const nonNegativeQuantity: Format = (amount) =>
  amount.startsWith('-') ? ['must be greater than or equal to 0'] : [];

export const positiveQuantity: Format = (amount) =>
  compareQuantities(amount, '0') > 0 ? [] : ['must be greater than zero'];

/** `128m` is a common slip for `128Mi`. */
export function fractionWarnings(
  amounts: Record<string, string> | undefined,
  path: string,
  names = ['memory', 'ephemeral-storage'],
): string[] {
  if (!amounts) return [];
  return names.flatMap((name) =>
    isWhole(amounts[name] ?? '0')
      ? []
      : `${path}[${name}]: fractional byte value "${amounts[name]}" is invalid, must be an integer`,
  );
}

export const validQuantity: Format = (amount) => (amount.startsWith('-') ? ['must be a valid resource quantity'] : []);
