// The same edit, as each type of patch would say it.
import { equalJson, isPlainObject } from '@coracle/api';
import type { Random } from '../faults/random.ts';
import { type Edit, type Path, valueAt } from './edits.ts';
import { type Form, formAt } from './form.ts';

const pointerTo = (path: Path) => path.map((step) => `/${String(step).replaceAll('/', '~1')}`).join('');

export function jsonPatchFor(before: unknown, { path, value }: Edit, random: Random): object[] {
  const had = valueAt(before, path);
  const pointer = pointerTo(path);
  if (value === undefined) return [{ op: 'remove', path: pointer }];
  const change = { op: had === undefined || random.between(1, 5) === 1 ? 'add' : 'replace', path: pointer, value };
  if (typeof had !== 'string' || random.between(1, 4) > 1) return [change];
  return [{ op: 'test', path: pointer, value: random.pick([had, had, 'something else']) }, change];
}

/** With `random` it is strategic, and then it sometimes uses a directive where it could do without. */
export function mergePatchFor(before: unknown, after: unknown, form: Form, random?: Random): unknown {
  if (!isPlainObject(before) || !isPlainObject(after)) return after;
  const patch: Record<string, unknown> = {};
  for (const key of Object.keys({ ...before, ...after })) {
    const [had, has, inner] = [before[key], after[key], formAt(form, key)];
    if (equalJson(had, has)) continue;
    if (random && inner.mergeKey !== undefined && Array.isArray(had) && Array.isArray(has)) {
      Object.assign(patch, listPatchFor(had, has, inner, random));
    } else patch[key] = mergePatchFor(had, has ?? null, inner, random);
  }
  const mayReplace = random && form.type === 'map' && random.between(1, 6) === 1;
  return mayReplace ? { ...after, $patch: 'replace' } : patch;
}

function listPatchFor(before: unknown[], after: unknown[], form: Form, random: Random): object {
  const { name, mergeKey = '' } = form;
  const identify = (item: unknown) => (mergeKey ? valueAt(item, [mergeKey]) : item);
  const named = (item: unknown) => (mergeKey ? { [mergeKey]: identify(item) } : item);
  const findIn = (list: unknown[], item: unknown) => list.find((each) => identify(each) === identify(item));
  if (mergeKey && random.between(1, 8) === 1) return { [name]: [...after, { $patch: 'replace' }] };

  const order = random.between(0, 1) ? { [`$setElementOrder/${name}`]: after.map(named) } : {};
  const gone = before.filter((item) => findIn(after, item) === undefined);
  const changed = after.filter((item) => !equalJson(findIn(before, item), item));
  if (!mergeKey) return { ...order, [name]: changed, [`$deleteFromPrimitiveList/${name}`]: gone };
  const items = changed.map((item) =>
    Object.assign({}, named(item), mergePatchFor(findIn(before, item), item, formAt(form, 0), random)),
  );
  return { ...order, [name]: [...items, ...gone.map((item) => Object.assign({ $patch: 'delete' }, named(item)))] };
}

/** Only what leads to the paths: a configuration with an opinion on those fields and no others. */
export function configurationFor(value: unknown, paths: Path[], form: Form): unknown {
  if (paths.some((path) => path.length === 0) || typeof value !== 'object' || !value) return value;
  const below = (step: string | number) => paths.filter(([first]) => first === step).map((path) => path.slice(1));
  if (!Array.isArray(value)) {
    const kept = Object.entries(value).filter(([key]) => below(key).length > 0);
    return Object.fromEntries(
      kept.map(([key, child]) => [key, configurationFor(child, below(key), formAt(form, key))]),
    );
  }
  const { keys } = form;
  if (!keys) return value;
  return value.flatMap((item, index) =>
    below(index).length > 0
      ? [configurationFor(item, [...below(index), ...keys.map((key) => [key])], formAt(form, 0))]
      : [],
  );
}
