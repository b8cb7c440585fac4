// Small changes to an object, of which every request is made.
import { cloneJson, isPlainObject } from '@coracle/api';
import type { Random } from '../faults/random.ts';
import { type Form, formAt } from './form.ts';
import { keyFor, valueFor } from './values.ts';

export type Path = (string | number)[];

/** Without a value, it removes what is there. */
export interface Edit {
  path: Path;
  value?: unknown;
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((each, step) => (typeof each === 'object' && each ? Reflect.get(each, step) : undefined), root);
}

/** A copy. An edit of a place whose parent is missing changes nothing. */
export function edited<T>(root: T, edits: readonly Edit[]): T {
  const copy = cloneJson(root);
  for (const { path, value } of edits) {
    const [parent, step = ''] = [valueAt(copy, path.slice(0, -1)), path.at(-1)];
    if (Array.isArray(parent)) parent.splice(Number(step), 1, ...(value === undefined ? [] : [cloneJson(value)]));
    else if (isPlainObject(parent) && value === undefined) delete parent[step];
    else if (isPlainObject(parent)) parent[step] = cloneJson(value);
  }
  return copy;
}

export interface Place {
  path: Path;
  form: Form;
  value: unknown;
}

/** Says which fields may be edited or added. */
export type Scope = (path: Path) => boolean;

export function* placesIn(place: Place, scope: Scope): Generator<Place> {
  yield place;
  const { value, form } = place;
  if (typeof value !== 'object' || !value) return;
  for (const [key, child] of Object.entries(value)) {
    const step = Array.isArray(value) ? Number(key) : key;
    const path = [...place.path, step];
    if (scope(path)) yield* placesIn({ path, form: formAt(form, step), value: child }, scope);
  }
}

/** An edit at `start` or below it. */
export function drawEdit(start: Place, scope: Scope, random: Random): Edit {
  const places = [...placesIn(start, scope)];
  const holders = places.filter(({ value }) => typeof value === 'object' && value);
  const draw = random.between(1, 20);
  // An object without its name is refused before anything else is looked at.
  const inside = places.slice(1).filter(({ path }) => path.join() !== 'metadata');
  if ((draw <= 9 && holders.length > 0) || inside.length === 0) {
    return drawAddition(holders.length > 0 ? random.pick(holders) : start, scope, random);
  }
  const { path, form, value } = random.pick(inside);
  if (draw <= 12) return { path };
  if (draw === 13) return { path, value: random.pick([null, emptied(value)]) };
  if (draw === 14 && Array.isArray(value))
    return { path, value: random.pick([value.toReversed(), [...value, ...value]]) };
  return { path, value: valueFor(form, random, (below) => scope([...path, ...below])) };
}

function emptied(value: unknown): unknown {
  if (Array.isArray(value)) return [];
  return isPlainObject(value) ? {} : null;
}

function drawAddition({ path, form, value }: Place, scope: Scope, random: Random): Edit {
  const add = (step: string | number): Edit => {
    const inner = [...path, step];
    return { path: inner, value: valueFor(formAt(form, step), random, (below) => scope([...inner, ...below])) };
  };
  if (Array.isArray(value)) return add(scope([...path, value.length]) ? value.length : 0);
  if (!isPlainObject(value)) return { path, value: valueFor(form, random, (below) => scope([...path, ...below])) };
  if (!form.fields) return add(keyFor(form, random));
  const fields = form.fields().filter(({ name }) => scope([...path, name]));
  if (fields.length === 0 || random.between(1, 25) === 1) return { path: [...path, 'unheardOf'], value: 1 };
  return add(random.pick(fields).name);
}
