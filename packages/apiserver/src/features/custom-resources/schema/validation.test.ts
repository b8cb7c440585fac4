import { describe, expect, test } from 'vitest';
import * as cel from '../../../../../cel/src/engine.ts';
import { normalize } from '../../../../../schema/src/shape/normalize.ts';
import { applyDefaults } from './defaults.ts';
import { parseJsonPath } from './json-path.ts';
import { ruleDefinitionErrors } from './rule-definitions.ts';
import { shapeOfSchema } from './shape.ts';
import { structuralErrors } from './structural.ts';
import { validation } from './validation.ts';

const fields = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });
const ruled = (schema: object, ...rules: object[]) => ({ ...schema, 'x-kubernetes-validations': rules });
const text = { type: 'string' };
const integer = { type: 'integer' };

async function faults(schema: object, value: unknown, ...old: unknown[]) {
  const validate = await validation.prepare(fields({ x: schema }));
  const { errors } = validate({ value: { x: value }, old: old.length ? { x: old[0] } : undefined }, () => ({
    allowed: false,
  }));
  return errors.map(({ field, message }) => `${field}: ${message}`).join('\n');
}

test.each([
  [integer, 2n ** 60n, 1.5, 'must be of type integer'],
  [{ ...integer, minimum: 1, exclusiveMinimum: true }, 2, 1, 'greater than 1'],
  [{ type: 'number', multipleOf: 0.1 }, 0.3, 0.35, 'multiple of 0.1'],
  [{ ...text, maxLength: 1 }, '😀', 'ab', 'Too long'],
  [{ ...text, enum: ['a'] }, 'a', 'b', 'supported values: "a"'],
  [{ ...text, format: 'date-time' }, '2030-01-01T00:00:00Z', 'today', 'of type date-time'],
  [{ ...text, pattern: '^(a+)+$' }, 'aaa', `${'a'.repeat(5000)}!`, 'should match'],
  [{ 'x-kubernetes-int-or-string': true }, '5%', true, 'integer,string'],
  [{ type: 'array', items: text, 'x-kubernetes-list-type': 'set' }, ['a', 'b'], ['a', 'a'], 'x[1]: Duplicate'],
  [fields({ constructor: text }, { required: ['constructor'] }), { constructor: '' }, {}, 'x.constructor: Required'],
  [
    fields({ a: text, b: text }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
    { a: '' },
    { a: '', b: '' },
    'oneOf',
  ],
  [ruled(integer, { rule: 'self % 2 == 0', messageExpression: '"odd: " + string(self)' }), 2, 3, 'odd: 3'],
  [
    ruled(fields({ 'a-b': integer }), { rule: 'self.a__dash__b > 0', fieldPath: "['a-b']" }),
    { 'a-b': 1 },
    { 'a-b': 0 },
    'x.a-b: ',
  ],
])('%o', async (schema, good, bad, fault) => {
  expect(await faults(schema, good)).toBe('');
  expect(await faults(schema, bad)).toContain(fault);
  expect(await faults(schema, bad, bad), 'an update may leave a bad value as it is').toBe('');
});

test('matching has a bound for the whole object', async () => {
  const items = { ...text, pattern: '^b|(a{1,30}){1,30}c' };
  expect(await faults({ type: 'array', items }, Array(20).fill('b'.repeat(20_000)))).toContain('too costly');
});

test('a rule that costs too much says so in the words of Kubernetes, and is the last to run', async () => {
  const rules = [{ rule: 'self.all(x, self.all(y, x == y))' }, { rule: 'false' }];
  const found = await faults(ruled({ type: 'array', items: integer }, ...rules), Array(2000).fill(1));
  expect(found).toContain('no further validation rules will be run due to call cost exceeds limit for rule: self.all');
  expect(found).not.toContain('failed rule');
});

test('a transition rule compares a list item with the old one that has its key', async () => {
  const items = fields({ id: text, count: ruled(integer, { rule: 'self >= oldSelf' }) });
  const list = { type: 'array', items, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['id'] };
  const after = [
    { id: 'new', count: 0 },
    { id: 'a', count: 1 },
  ];
  expect(await faults(list, after, [{ id: 'a', count: 2 }])).toMatch(/^x\[1\]\.count: .*self >= oldSelf$/);
});

test('a rule with optionalOldSelf also runs on create', async () => {
  const schema = ruled(integer, { rule: 'oldSelf.hasValue() || self == 0', optionalOldSelf: true });
  expect([await faults(schema, 1, 0), await faults(schema, 1)]).toEqual(['', expect.stringContaining('failed rule')]);
});

describe('a list of type set or map has no order', () => {
  const set = { type: 'array', items: integer, 'x-kubernetes-list-type': 'set' };
  const keyed = {
    type: 'array',
    items: fields({ id: integer, size: integer }),
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['id'],
  };
  const frozen = (list: object) => ruled(fields({ list }), { rule: 'self == oldSelf' });

  test.each([
    [set, [1, 2], [1, 3]],
    [keyed, [{ id: 1 }, { id: 2 }], [{ id: 2 }, { id: 1, size: 1 }]],
  ])('so reordering %j is no change', async (schema, list, other) => {
    expect(await faults(frozen(schema), { list: list.toReversed() }, { list })).toBe('');
    expect(await faults(frozen(schema), { list: other }, { list })).toContain('failed rule');
  });

  test('but any other list has', async () => {
    const plain = frozen({ type: 'array', items: integer });
    expect(await faults(plain, { list: [2, 1] }, { list: [1, 2] })).toContain('failed rule');
  });

  test('and adding to one merges', async () => {
    expect(await faults(ruled(set, { rule: 'self + [2, 3] == [3, 2, 1]' }), [1, 2])).toBe('');
  });
});

test('to a rule, a null field is absent', async () => {
  const schema = ruled(fields({ size: { ...integer, nullable: true } }), { rule: '!has(self.size) || self.size > 0' });
  expect(await faults(schema, { size: null })).toBe('');
});

test('an embedded resource needs a valid kind and metadata', async () => {
  const schema = fields({}, { 'x-kubernetes-embedded-resource': true });
  const found = await faults(schema, { apiVersion: 'v1', kind: 'a b', metadata: { labels: { 'a b': '' } } });
  expect(found).toMatch(/^x\.kind: Invalid.*\nx\.metadata\.labels: Invalid/);
});

test.each([
  ['self.all(a, self.exists_one(b, a == b))', { maxItems: 100, items: integer }, { maxItems: 3000, items: integer }],
  ['self.all(a, a.contains("x"))', { items: { ...text, maxLength: 1 } }, { maxItems: 100 }],
])('the rule %s fits the cost budget only with limits', async (rule, enough, tooFew) => {
  const errorsWith = (limits: object) =>
    ruleDefinitionErrors(cel, ruled({ type: 'array', items: text, ...limits }, { rule }), '');
  expect(errorsWith(enough)).toEqual([]);
  expect(errorsWith(tooFew)).toMatchObject([{ message: expect.stringContaining('cost exceeds budget') }]);
});

test('pruning and defaults follow the schema, down into lists, maps and embedded resources', () => {
  const schema = fields({
    list: { type: 'array', items: fields({ port: { ...integer, default: 80 } }) },
    map: { type: 'object', additionalProperties: fields({ kept: { ...text, nullable: true }, dropped: text }) },
    free: fields({ known: fields({}) }, { 'x-kubernetes-preserve-unknown-fields': true }),
    inner: fields({}, { 'x-kubernetes-embedded-resource': true }),
  });
  const given = {
    list: [{ port: null, junk: 1 }],
    map: { a: { kept: null, dropped: null } },
    free: { any: [{ thing: null }], known: { junk: 1 } },
    inner: { kind: 'Pod', metadata: { name: 'a', junk: 1 } },
  };
  const object = normalize(given, shapeOfSchema(schema));
  applyDefaults(object, schema);
  expect(object).toEqual({
    list: [{ port: 80 }],
    map: { a: { kept: null } },
    free: { any: [{ thing: null }], known: {} },
    inner: { kind: 'Pod', metadata: { name: 'a' } },
  });
});

describe('a definition is refused for', () => {
  test.each([
    [{}, '.type'],
    [{ type: 'array' }, '.items'],
    [{ type: 'array', items: { ...text, nullable: true }, 'x-kubernetes-list-type': 'set' }, '.items.nullable'],
    [fields({ kind: integer }, { 'x-kubernetes-embedded-resource': true }), '.properties[kind].type'],
    [ruled(text, { rule: 'self ==\n"a"' }), '.x-kubernetes-validations[0].message'],
    [ruled({ ...integer, default: 1 }, { rule: 'self > 1' }), '.default'],
    [{ ...text, pattern: '(?=a)' }, '.pattern'],
    [{ ...integer, default: 'one' }, '.default'],
    [fields({}, { default: { junk: 1 } }), '.default'],
    [{ ...text, anyOf: [text] }, '.anyOf[0].type'],
    [
      {
        type: 'array',
        items: fields({ id: text }),
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': ['id'],
      },
      '.items.properties[id].default',
    ],
    [ruled(fields({ a: text }), { rule: 'self.b == ""' }), '.x-kubernetes-validations[0].rule'],
    [{ type: 'array', items: ruled(integer, { rule: 'self == oldSelf' }) }, '.items.x-kubernetes-validations[0].rule'],
  ])('%j', async (schema, path) => {
    const root = fields({ x: schema });
    const errors = [...structuralErrors(root, ''), ...ruleDefinitionErrors(cel, root, '')];
    expect(errors.map(({ field }) => field)).toEqual([`.properties[x]${path}`]);
  });
});

test.each([
  ['.list[-1].n', [2]],
  ['.list[*].n', [1, 2]],
  ['.list[?(@.type=="Ready")].n', [2]],
  [".list[?(@.type != 'Ready')].n", [1]],
  ['.labels.example\\.com/tier', ['web']],
  ['..n', [1, 2]],
  ['.constructor', []],
])('the column path %s finds %j', (path, found) => {
  const object = {
    list: [
      { type: 'Other', n: 1 },
      { type: 'Ready', n: 2 },
    ],
    labels: { 'example.com/tier': 'web' },
  };
  const values = parseJsonPath(path)?.(object, { steps: 100 });
  expect(values && [...values]).toEqual(found);
});
