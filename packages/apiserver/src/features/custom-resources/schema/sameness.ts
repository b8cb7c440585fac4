import { getOwn, isPlainObject, stringifyJson } from '@coracle/api';
import { exert } from '@coracle/cel';

/** A text that two values share exactly if they are equal, whatever the order of their keys. */
export function canonical(value: unknown): string {
  exert(typeof value === 'string' ? 5 + value.length / 10 : 5);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isPlainObject(value)) return stringifyJson(value ?? null);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${canonical(key)}:${canonical(value[key])}`)}}`;
}

/**
 * Compares the parts of an object with what they were. Validation asks at every depth, so what differs is remembered,
 * and the way down to a change is walked only once.
 */
export class Changes {
  readonly #differsFrom = new Map<object, unknown>();

  isUnchanged(value: unknown, old: unknown): boolean {
    if (typeof value !== 'object' || value === null || typeof old !== 'object' || old === null) return value === old;
    if (this.#differsFrom.get(value) === old) return false;
    const isSame = this.#haveSameParts(value, old);
    if (!isSame) this.#differsFrom.set(value, old);
    return isSame;
  }

  #haveSameParts(value: object, old: object): boolean {
    exert(5);
    if (Array.isArray(value) && Array.isArray(old)) {
      return value.length === old.length && value.every((item, index) => this.isUnchanged(item, old[index]));
    }
    if (!isPlainObject(value) || !isPlainObject(old)) return false;
    return (
      Object.keys(value).every((key) => this.isUnchanged(value[key], getOwn(old, key))) &&
      Object.keys(old).every((key) => old[key] === undefined || Object.hasOwn(value, key))
    );
  }
}
