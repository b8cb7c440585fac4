import { readFileSync } from 'node:fs';
import { cloneJson, isPlainObject, type KubeObject } from '@coracle/api';
import { schemaTable } from '@coracle/api/schema';
import { readYaml } from '@coracle/api/yaml';

export const samples = [...readYaml(readFileSync(new URL('samples.yaml', import.meta.url), 'utf8'))].map(
  ({ value }) => cloneJson(value) as KubeObject,
);

export function collectionPath({ apiVersion, kind }: KubeObject, namespace = 'default'): string {
  const resource = schemaTable.resources.find(
    (each) =>
      each.kind === kind &&
      !each.name.includes('/') &&
      [each.group, each.version].filter(Boolean).join('/') === apiVersion,
  );
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return `${root}${resource?.namespaced ? `/namespaces/${namespace}` : ''}/${resource?.name}`;
}

type Path = (string | number)[];

/** The sample, spoiled in one place at a time: a field left out, a list item doubled, a value out of bounds. */
export function* variationsOf(sample: KubeObject): Generator<{ change: string; object: KubeObject }> {
  for (const [path, value] of walk(sample, [])) {
    if (path[0] === 'apiVersion' || path[0] === 'kind') continue;
    for (const [what, replacement] of replacementsFor(value)) {
      const object = cloneJson(sample);
      const parent = path.slice(0, -1).reduce((each, step) => each[step], object);
      parent[path.at(-1)] = replacement;
      if (!Array.isArray(parent) || replacement !== undefined) yield { change: `${path.join('.')} ${what}`, object };
    }
  }
}

function replacementsFor(value: unknown): [string, unknown][] {
  const removed: [string, unknown] = ['removed', undefined];
  if (Array.isArray(value)) return [removed, ['doubled', [...value, ...value]]];
  if (typeof value === 'number') return [removed, ['negative', -1], ['large', 200_000]];
  if (typeof value !== 'string') return [removed];
  return [removed, /^\d+(m|Mi|Gi)?$/.test(value) ? ['negative', '-1'] : ['spoiled', '../B_d !']];
}

function* walk(value: unknown, path: Path): Generator<[Path, unknown]> {
  if (path.length > 0) yield [path, value];
  if (!Array.isArray(value) && !isPlainObject(value)) return;
  for (const [key, child] of Object.entries(value)) yield* walk(child, [...path, key]);
}
