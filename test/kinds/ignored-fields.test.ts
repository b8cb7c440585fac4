// Nothing may be stored in silence. Every field of the schema table must have its use in field-uses.yaml, and one that
// is ignored must draw a warning wherever it can stand: in a Pod, and just as well in a CronJob's template.
import { readFileSync } from 'node:fs';
import { isPlainObject, joinApiVersion } from '@coracle/api';
import { type FieldSchema, schemaTable } from '@coracle/api/schema';
import { readYaml } from '@coracle/api/yaml';
import { builtInKinds } from '@coracle/kinds';
import { expect, test } from 'vitest';
import { storedOnlyKinds } from '../../packages/kinds/src/stored-only.ts';

const USES = ['acted', 'warned', 'dropped', 'inert'] as const;
type Json = Record<string, unknown>;
type Uses = Record<(typeof USES)[number], string[]> & { warnedAt: Json[] };

const [document] = readYaml(readFileSync(new URL('field-uses.yaml', import.meta.url), 'utf8'));
const listed = document?.value as Record<string, string | Record<string, never>>;
const shortName = (type: string) => type.split('.').slice(-3).join('.');

function usesOf(type: string): Uses {
  const entry = listed[shortName(type)] ?? {};
  const { warnedAt = [], ...lists } = typeof entry === 'string' ? { acted: entry } : entry;
  return { ...Object.fromEntries(USES.map((use) => [use, lists[use]?.split(' ') ?? []])), warnedAt } as Uses;
}

/** A status is Coracle's to write, and the metadata is the same in every kind. */
function fieldsOf(type: string): [string, FieldSchema][] {
  const { fields = {}, kinds } = schemaTable.types[type] ?? {};
  return Object.entries(fields).filter(([name]) => !(kinds && /^(apiVersion|kind|metadata|status)$/.test(name)));
}

interface Place {
  type: string;
  path: [string, FieldSchema][];
}

/** Every place that the fields which are acted on lead to. */
function placesIn(type: string, path: Place['path'] = []): Place[] {
  if (!schemaTable.types[type] || path.slice(0, -1).some(([, field]) => field.type === type)) return [];
  const { acted } = usesOf(type);
  const inner = fieldsOf(type).filter(([name]) => acted.includes(name));
  return [{ type, path }, ...inner.flatMap((field) => placesIn(field[1].type, [...path, field]))];
}

/** The least value that leaves no object out, as the decoder fills them in. */
function emptyOf(type: string): Json {
  const always = Object.entries(schemaTable.types[type]?.fields ?? {}).filter(
    ([, field]) => field.always && !field.collection && field.type.includes('.'),
  );
  return Object.fromEntries(always.map(([name, field]) => [name, emptyOf(field.type)]));
}

function wrapped({ collection }: FieldSchema, value: unknown): unknown {
  if (collection === 'map') return { key: value };
  return collection === 'list' ? [value] : value;
}

function exampleOf(field: FieldSchema, depth = 0): unknown {
  const [first] = depth < 2 ? fieldsOf(field.type) : [];
  const scalar = { boolean: true, string: 'x', Quantity: '1' }[field.type] ?? 1;
  const object = first ? { [first[0]]: exampleOf(first[1], depth + 1) } : {};
  return wrapped(field, field.type.includes('.') ? object : scalar);
}

function objectWith(rootType: string, { path }: Place, fields: Json) {
  const build = (type: string, [step, ...rest]: Place['path']): Json => ({
    ...emptyOf(type),
    ...(step ? { [step[0]]: wrapped(step[1], build(step[1].type, rest)) } : structuredClone(fields)),
  });
  return { ...build(rootType, path), metadata: { name: 'example', generation: 1 } } as never;
}

const kinds = builtInKinds({ serviceRanges: {} } as never).map((kind) => {
  const { apiVersion, plural } = kind.resource;
  const schema = schemaTable.resources.find(
    ({ group, version, name }) => name === plural && joinApiVersion(group, version) === apiVersion,
  );
  return { kind, name: `${apiVersion} ${kind.resource.kind}`, type: schema?.type ?? '' };
});
const storedOnly = kinds.filter(({ kind }) => storedOnlyKinds.includes(kind));
const actedOn = kinds.filter((each) => !storedOnly.includes(each));

const ignoredIn = ({ kind }: (typeof kinds)[number], object: never) =>
  (kind.warnings?.(object, undefined) ?? []).filter((text) =>
    text.endsWith('is stored, but Coracle does not act on it'),
  );

test('every field has one use', () => {
  // Reviews, definitions and subresources are served too. A ComponentStatus cannot be written.
  const roots = schemaTable.resources
    .filter(({ kind, type }) => kind !== 'ComponentStatus' && !storedOnly.some((each) => each.type === type))
    .flatMap(({ type }) => type ?? []);
  const types = new Set(roots.flatMap((root) => placesIn(root).map(({ type }) => type)));
  for (const type of types) {
    const uses = usesOf(type);
    const named = USES.flatMap((use) => uses[use]);
    const atSomeValues = new Set(uses.warnedAt.flatMap((fields) => Object.keys(fields).slice(0, 1)));
    const classified = [...named, ...[...atSomeValues].filter((name) => !uses.acted.includes(name))];
    expect.soft(classified.sort(), shortName(type)).toEqual(
      fieldsOf(type)
        .map(([name]) => name)
        .sort(),
    );
  }
  const reached = new Set([...types].map(shortName));
  expect(Object.keys(listed).filter((name) => !reached.has(name))).toEqual([]);
});

test('an ignored field draws a warning wherever it stands, and its absence none', () => {
  const tried: string[] = [];
  for (const subject of actedOn) {
    for (const place of placesIn(subject.type)) {
      const { warned, warnedAt } = usesOf(place.type);
      const examples = fieldsOf(place.type)
        .filter(([name]) => warned.includes(name))
        .map(([name, field]) => ({ [name]: exampleOf(field) }));
      for (const fields of [...examples, ...warnedAt]) {
        const where = `${subject.name} ${[...place.path.map(([name]) => name), Object.keys(fields)[0]].join('.')}`;
        const plain = place.type.endsWith('.MetricSpec') ? { type: 'Resource' } : {};
        expect.soft(ignoredIn(subject, objectWith(subject.type, place, plain)), where).toEqual([]);
        expect.soft(ignoredIn(subject, objectWith(subject.type, place, fields)), where).toHaveLength(1);
        tried.push(where);
      }
    }
  }
  expect(tried).toContain('batch/v1 CronJob spec.jobTemplate.spec.template.spec.volumes.csi');
});

test.for(['ingress', 'egress'])('a limit on the %s bandwidth of a pod draws a warning', (way) => {
  const key = `kubernetes.io/${way}-bandwidth`;
  const pods = actedOn.find(({ name }) => name === 'v1 Pod');
  const pod = { ...emptyOf(pods.type), metadata: { name: 'web', annotations: { [key]: '1M' } } };
  expect(ignoredIn(pods, pod as never)).toEqual([expect.stringContaining(`metadata.annotations[${key}]`)]);
});

test('a field that is switched off is dropped wherever it stands', () => {
  const holds = (value: unknown, name: string): boolean =>
    (isPlainObject(value) || Array.isArray(value)) &&
    Object.entries(value).some(([key, inner]) => key === name || holds(inner, name));
  let tried = 0;
  for (const subject of actedOn) {
    for (const place of placesIn(subject.type)) {
      const { dropped } = usesOf(place.type);
      for (const [name, field] of fieldsOf(place.type).filter(([name]) => dropped.includes(name))) {
        const object = objectWith(subject.type, place, { [name]: exampleOf(field) });
        subject.kind.dropDisabledFields?.(object, undefined);
        expect.soft(holds(object, name), `${subject.name} ${name}`).toBe(false);
        tried++;
      }
    }
  }
  expect(tried).toBeGreaterThan(0);
});

test.for(storedOnly)('$name, which is only stored, says so', (subject) => {
  expect(ignoredIn(subject, emptyOf(subject.type) as never)).toHaveLength(1);
});
