// CEL's types. The checker gives one to each part of an expression, and `type(x)` yields one as a value.
import { CelError } from '../limits/budget.ts';

/** `[1].map(a, {a: a})` doubles a type, and can be repeated. */
const MAX_PARTS = 1000;

/** The type of an object's field, if it has that field. */
export type Fields = (name: string) => Type | undefined;

interface Traits {
  readonly params?: readonly Type[];
  readonly field?: Fields;
  readonly isNullable?: boolean;
  readonly isVariable?: boolean;
}

export class Type {
  readonly name: string;
  readonly params: readonly Type[];
  /** Only an object has it. */
  readonly field: Fields | undefined;
  /** Whether a value of this type may be compared with null. */
  readonly isNullable: boolean;
  /** A variable stands for a type that is not known yet, as that of the items of `[]`. */
  readonly isVariable: boolean;
  readonly #parts: number;

  constructor(name: string, { params = [], field, isNullable = false, isVariable = false }: Traits = {}) {
    this.name = name;
    this.params = params;
    this.field = field;
    this.isNullable = isNullable;
    this.isVariable = isVariable;
    this.#parts = params.reduce((sum, param) => sum + param.#parts, 1);
    if (this.#parts > MAX_PARTS) throw new CelError('the types of the expression are nested too deeply');
  }

  /** Of a list's items, a map's keys or an optional's value. */
  get first(): Type {
    return this.params[0] ?? DYN;
  }

  /** Of a list's items or a map's values. */
  get last(): Type {
    return this.params.at(-1) ?? DYN;
  }

  of(...params: Type[]): Type {
    return new Type(this.name, { params, isNullable: this.isNullable });
  }

  /** Whether both are lists, say, whatever their items. */
  isA(other: Type): boolean {
    return this.name === other.name;
  }

  equals(other: Type): boolean {
    return this === other || this.matches(other, (own, theirs) => own.equals(theirs));
  }

  /** Whether the two have one name, and each pair of their parameters passes the test. */
  matches(other: Type, test: (own: Type, theirs: Type) => boolean): boolean {
    if (!this.isA(other) || this.params.length !== other.params.length) return false;
    return this.params.every((param, index) => test(param, other.params[index] ?? DYN));
  }

  /** As the checker's messages spell it. */
  toString(): string {
    const name = SHORT_NAMES.get(this) ?? this.name;
    return this.params.length > 0 ? `${name}(${this.params.join(', ')})` : name;
  }
}

/** Known only when the expression runs. */
export const DYN = new Type('dyn');
/** Of a part that the checker has already found fault with. It fits anywhere, so that one mistake is reported once. */
export const FAULTY = new Type('!error!');
export const NULL = new Type('null_type', { isNullable: true });
export const BOOL = new Type('bool');
export const INT = new Type('int');
export const UINT = new Type('uint');
export const DOUBLE = new Type('double');
export const STRING = new Type('string');
export const BYTES = new Type('bytes');
export const DURATION = new Type('google.protobuf.Duration', { isNullable: true });
export const TIMESTAMP = new Type('google.protobuf.Timestamp', { isNullable: true });
export const LIST = new Type('list', { params: [DYN] });
export const MAP = new Type('map', { params: [DYN, DYN] });
export const OPTIONAL = new Type('optional_type', { isNullable: true });
export const TYPE = new Type('type');

const SHORT_NAMES = new Map([
  [NULL, 'null'],
  [DURATION, 'duration'],
  [TIMESTAMP, 'timestamp'],
]);

export function objectType(name: string, field: Fields = () => undefined): Type {
  return new Type(name, { field, isNullable: true });
}
