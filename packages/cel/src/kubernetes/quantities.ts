// `quantity('1.5Gi')`.
import { Quantity } from '@coracle/api';
import { declaring, type Overload } from '../functions/overload.ts';
import { SCANNING } from '../functions/prices.ts';
import { fail } from '../limits/budget.ts';
import { objectType } from '../values/types.ts';
import { Instance, MAX_INT, MIN_INT } from '../values/values.ts';
import { comparisons, succeeds } from './parsing.ts';

const QUANTITY = objectType('kubernetes.Quantity');
const declare = declaring({ Quantity: QUANTITY });

const NANO = -9;

/**
 * Kubernetes holds most quantities as 64 bits of digits and a power of ten, and `isInteger` asks about that form and not
 * about the value: `1k` is an integer, and `1.0` and `1000m` are not.
 */
class Amount extends Instance {
  readonly type = QUANTITY;
  readonly nanos: bigint;
  /** The power of ten. Absent if the digits do not fit. */
  readonly scale: number | undefined;

  constructor(nanos: bigint, scale: number | undefined) {
    super();
    this.nanos = nanos;
    this.scale = scale !== undefined && scale >= NANO && fits(digitsAt(nanos, scale)) ? scale : undefined;
  }

  override get identity(): bigint {
    return this.nanos;
  }

  plus({ nanos, scale }: Amount, sign: bigint): Amount {
    const sum = this.nanos + sign * nanos;
    if (this.scale === undefined || scale === undefined) return new Amount(sum, undefined);
    return new Amount(sum, nanos === 0n ? this.scale : this.nanos === 0n ? scale : Math.min(this.scale, scale));
  }

  get integer(): bigint | undefined {
    return this.scale !== undefined && this.scale >= 0 && fits(digitsAt(this.nanos, 0))
      ? digitsAt(this.nanos, 0)
      : undefined;
  }

  get float(): number {
    const scale = this.scale ?? NANO;
    return Number(digitsAt(this.nanos, scale)) * Number(`1e${scale}`);
  }
}

const fits = (digits: bigint) => digits >= MIN_INT && digits <= MAX_INT;
const digitsAt = (nanos: bigint, scale: number) => nanos / 10n ** BigInt(scale - NANO);

const FORM = /^([+-]?)(\d*)(?:\.(\d*))?([eEinumkKMGTP]*[-+]?\d*)$/;
const MALFORMED = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";

function readAmount(text: string): Amount {
  const [, sign, digits = '', fraction = '', suffix = ''] =
    (text && text.length < 1024 && FORM.exec(text)) || fail(MALFORMED);
  const whole = digits.replace(/^0+/, '') || '0';
  const quantity =
    Quantity.tryParse(`${sign}${whole}.${fraction}${suffix}`) ?? fail("unable to parse quantity's suffix");
  if (suffix.endsWith('i')) {
    const isShort = fraction === '' && whole.length + 3 * ' KMGTPE'.indexOf(suffix.charAt(0)) < 15;
    return new Amount(quantity.nanos, isShort ? 0 : undefined);
  }
  const power = suffix.length > 1 ? Number(suffix.slice(1)) : 'num kMGTPE'.indexOf(suffix || ' ') * 3 + NANO;
  return new Amount(quantity.nanos, whole.length + fraction.length <= 18 ? power - fraction.length : undefined);
}

const order = (a: bigint, b: bigint) => (a < b ? -1 : Number(a > b));

function arithmetic(name: string, sign: bigint): Overload[] {
  return [
    declare(`Quantity.${name}(Quantity): Quantity`, (a: Amount, b: Amount) => a.plus(b, sign)),
    declare(`Quantity.${name}(int): Quantity`, (a: Amount, b: bigint) => a.plus(new Amount(b * 10n ** 9n, 0), sign)),
  ];
}

export const quantities = [
  declare('quantity(string): Quantity', readAmount, SCANNING),
  declare('isQuantity(string): bool', succeeds(readAmount), SCANNING),
  declare('sign(Quantity): int', ({ nanos }: Amount) => BigInt(order(nanos, 0n))),
  declare('Quantity.isInteger(): bool', ({ integer }: Amount) => integer !== undefined),
  declare('Quantity.asInteger(): int', ({ integer }: Amount) => integer ?? fail('cannot convert value to integer')),
  declare('Quantity.asApproximateFloat(): double', ({ float }: Amount) => float),
  ...arithmetic('add', 1n),
  ...arithmetic('sub', -1n),
  ...comparisons(declare, 'Quantity', (a: Amount, b: Amount) => order(a.nanos, b.nanos)),
];
