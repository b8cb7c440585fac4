import { equalJson, type FieldError, fieldError } from '@coracle/api';
import type { Format } from './formats.ts';

/** So that a refusal is never much larger than the request. */
const MAX_FAULTS = 200;

/** Runs checks over an object, and returns every fault that they found. */
export function faultsOf<T>(object: T, check: (root: Field<T>) => void): FieldError[] {
  const faults: FieldError[] = [];
  check(new Field(object, faults));
  return faults;
}

/**
 * The faults that the stored object does not have already. An earlier release may have let it pass, and it must still
 * be possible to change its other fields, or to take off its finalizers. Upstream calls this ratcheting.
 * So a check that must refuse even a write that changes nothing cannot be among these.
 */
export function newFaultsOf<T>(object: T, old: T | undefined, check: (root: Field<T>) => void): FieldError[] {
  const faults = faultsOf(object, check);
  // A list that was cut short may hide a new fault behind old ones.
  if (!old || faults.length === 0 || faults.length === MAX_FAULTS) return faults;
  const textOf = ({ field, message }: FieldError) => `${field}: ${message}`;
  const tolerated = new Set(faultsOf(old, check).map(textOf));
  return faults.filter((fault) => !tolerated.has(textOf(fault)));
}

/** A kind's `validate` hook, from checks that are written against fields. */
export function validating<T, Old extends T | undefined = T | undefined>(check: (root: Field<T>, old: Old) => void) {
  return (object: T, old: Old): FieldError[] => newFaultsOf(object, old, (root) => check(root, old));
}

/**
 * A place in an object that is being validated: its value, its path and where its faults go. Any field may be
 * missing, whatever its type says, and the fields of a missing field are missing too. A check records a fault and
 * carries on, so that a user sees all of them at once.
 */
export class Field<T> {
  readonly value: T | undefined;
  readonly #faults: FieldError[];
  readonly #parent: Field<unknown> | undefined;
  readonly #step: string | number;

  constructor(value: T | undefined, faults: FieldError[], parent?: Field<unknown>, step: string | number = '') {
    this.value = value;
    this.#faults = faults;
    this.#parent = parent;
    this.#step = step;
  }

  /** Spelled out only for a fault, which keeps a valid object cheap. */
  get path(): string {
    const before = this.#parent?.path ?? '';
    const step = typeof this.#step === 'number' ? `[${this.#step}]` : this.#step;
    return before && !step.startsWith('[') ? `${before}.${step}` : before + step;
  }

  /** An empty string or list is the same as none. A zero or `false` is set. */
  get isSet(): boolean {
    const { value } = this;
    return Array.isArray(value) ? value.length > 0 : value !== undefined && value !== null && value !== '';
  }

  get length(): number {
    return Array.isArray(this.value) ? this.value.length : 0;
  }

  at<K extends keyof T & string>(key: K): Field<NonNullable<T[K]>> {
    return new Field(this.value?.[key] ?? undefined, this.#faults, this, key);
  }

  items<Item>(this: Field<Item[]>): Field<Item>[] {
    return this.value?.map((item, index) => new Field(item, this.#faults, this, index)) ?? [];
  }

  *entries<Item>(this: Field<Record<string, Item>>): Iterable<[key: string, Field<Item>]> {
    const map = this.value ?? {};
    for (const key of Object.keys(map)) yield [key, new Field(map[key], this.#faults, this, `[${key}]`)];
  }

  /** Which of several alternatives were chosen. */
  keysSet<K extends keyof T & string>(keys: readonly K[]): K[] {
    return keys.filter((key) => this.at(key).isSet);
  }

  /** A path below this one that the object's type does not have. */
  child(name: string): Field<unknown> {
    return new Field(undefined, this.#faults, this, name);
  }

  /** Another value, whose faults are reported at this path. */
  holding<Other>(value: Other | undefined): Field<Other> {
    return new Field(value, this.#faults, this.#parent, this.#step);
  }

  reportedAt(place: Field<unknown>): Field<T> {
    return place.holding(this.value);
  }

  or(fallback: T): Field<T> {
    return this.value === undefined ? this.holding(fallback) : this;
  }

  ifSet(check: (field: this) => void): void {
    if (this.isSet) check(this);
  }

  /** Checks that are chained to it pass over a missing field, which has had its fault. */
  required(detail?: string): Field<T> {
    if (this.isSet) return this;
    this.missing(detail);
    return this.holding<T>(undefined);
  }

  /** Runs checks, and says whether they found nothing. */
  passes(check: (field: this) => void): boolean {
    const before = this.#faults.length;
    check(this);
    return this.#faults.length === before;
  }

  absent(detail: string): void {
    if (this.isSet) this.forbidden(detail);
  }

  /** Passes if the field is missing. An empty string is checked: decoding keeps one only where it means something. */
  is(format: Format<T>): this {
    if (this.value === undefined || this.#hasEnough) return this;
    for (const fault of format(this.value)) this.invalid(fault);
    return this;
  }

  /** Like `is`, but a missing field is checked as the empty string. */
  mustBe(format: Format<T | ''>): this {
    if (this.#hasEnough) return this;
    const value = this.value ?? '';
    for (const fault of format(value)) this.holding(value).invalid(fault);
    return this;
  }

  /** Passes if the field is missing. */
  oneOf(supported: readonly string[]): this {
    return this.value !== undefined ? this.mustBeOneOf(supported) : this;
  }

  mustBeOneOf(supported: readonly string[]): this {
    const value = this.value ?? '';
    if (typeof value === 'object' || !supported.includes(String(value)))
      this.#report(() => fieldError.notSupported(this.path, value, supported));
    return this;
  }

  /** Adds the value to `seen`. Passes if the field is missing. */
  uniqueIn(seen: Set<T>): this {
    if (this.value === undefined) return this;
    if (seen.has(this.value)) this.duplicate();
    seen.add(this.value);
    return this;
  }

  unchanged(old: unknown, detail = 'field is immutable'): void {
    if (!equalJson(this.value, old)) this.#report(() => fieldError.invalid(this.path, this.value, detail));
  }

  /** Returns the items within the limit, so that a list which is too long costs no more than one that is not. */
  atMostItems<Item>(this: Field<Item[]>, most: number): Field<Item[]> {
    if (this.length <= most) return this;
    this.#report(() => fieldError.tooMany(this.path, this.length, most));
    return this.holding(this.value?.slice(0, most));
  }

  missing(detail?: string): void {
    this.#report(() => fieldError.required(this.path, detail));
  }

  invalid(detail: string): void {
    this.#report(() => fieldError.invalid(this.path, this.value ?? '', detail));
  }

  forbidden(detail: string): void {
    this.#report(() => fieldError.forbidden(this.path, detail));
  }

  duplicate(): void {
    this.#report(() => fieldError.duplicate(this.path, this.value));
  }

  notFound(detail?: string): void {
    this.#report(() => fieldError.notFound(this.path, this.value ?? '', detail));
  }

  tooLong(mostBytes: number): void {
    this.#report(() => fieldError.tooLong(this.path, mostBytes));
  }

  get #hasEnough(): boolean {
    return this.#faults.length >= MAX_FAULTS;
  }

  #report(describe: () => FieldError): void {
    if (!this.#hasEnough) this.#faults.push(describe());
  }
}
