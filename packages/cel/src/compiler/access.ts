// Reading a field, an entry or an item.
import { fail } from '../limits/budget.ts';
import { charge } from '../limits/meter.ts';
import { fromJson, JsonMap } from '../values/json.ts';
import { showDouble } from '../values/numbers.ts';
import { asKey, Mapping, Optional, typeOf, Uint, type Value } from '../values/values.ts';

export function requireKey(key: Value): void {
  if (typeof key === 'object' && !(key instanceof Uint)) fail(`invalid qualifier type: ${goTypeOf(key)}`);
}

/** Some of Kubernetes' messages name the type that holds a value there. */
export function goTypeOf(value: Value): string {
  if (Array.isArray(value) || value instanceof Mapping) return `*types.base${Array.isArray(value) ? 'List' : 'Map'}`;
  const name = String(typeOf(value));
  return `types.${name.charAt(0).toUpperCase()}${name.slice(1)}`;
}

function partOf(owner: Value, key: Value): Value | undefined {
  requireKey(key);
  if (owner instanceof Mapping) return owner.get(key);
  if (!Array.isArray(owner)) return undefined;
  const index = asKey(key);
  if (typeof index === 'bigint') return owner[Number(index)];
  return fail(
    typeof key === 'number'
      ? `unsupported index value ${key} in list`
      : `unsupported index type '${typeOf(key).name}' in list`,
  );
}

/** `owner[key]`. Once a chain of these has met an optional, all that follows is optional. */
export function read(owner: Value, key: Value, isOptional: boolean): Value {
  if (!isOptional && !(owner instanceof Optional)) {
    charge(1);
    const part = partOf(owner, key);
    if (part !== undefined) return part;
    return fail(
      `${Array.isArray(owner) ? 'index out of bounds' : 'no such key'}: ${typeof key === 'number' ? showDouble(key) : key}`,
    );
  }
  const present = owner instanceof Optional ? owner.value : owner;
  const part = present === undefined ? undefined : partOf(present, key);
  if (part === undefined) return Optional.none;
  charge(1);
  return new Optional(part);
}

export function has(owner: Value, field: string): boolean {
  const present = owner instanceof Optional ? owner.value : owner;
  return present !== undefined && partOf(present, field) !== undefined;
}

/**
 * Kubernetes forgets the schema of an object that it takes out of an optional to read a field. So `oldSelf.?timeout`
 * is a string where `oldSelf.value().timeout` is a duration, and a rule that overlooks this must fail here too.
 */
export function withoutSchema(owner: Value): Value {
  return owner instanceof Optional && owner.value instanceof JsonMap ? new Optional(fromJson(owner.value.json)) : owner;
}
