// Schemas, defaults and CEL: the rules that one user writes and the server applies to what another sends.
import { randomBytes } from 'node:crypto';
import { until } from '../../test/support/waiting.ts';
import type { Driver, RawRequest } from '../driver.ts';
import { type HostileCase, times } from '../hostile-case.ts';

const definitions = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const widgets = '/apis/example.com/v1/namespaces/default/widgets';
const admission = '/apis/admissionregistration.k8s.io/v1';
const configMaps = '/api/v1/namespaces/default/configmaps';

const text = { type: 'string' };
const integer = { type: 'integer' };
const listOf = (items: object, more?: object) => ({ type: 'array', items, ...more });
const objectOf = (properties: object, more?: object) => ({ type: 'object', properties, ...more });
const named = <T>(count: number, value: T) => Object.fromEntries(times(count, (index) => [`p${index}`, value]));
const rules = (...all: string[]) => ({ 'x-kubernetes-validations': all.map((rule) => ({ rule })) });
const nested = <T>(depth: number, inner: T, wrap: (inner: T) => T) => times(depth, () => 0).reduce(wrap, inner);
const post = (path: string, body: object): RawRequest => ({ method: 'POST', path, body });

function definition(spec: object, version?: object) {
  const schema = { openAPIV3Schema: objectOf({ spec }) };
  return {
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema, ...version }],
    },
  };
}

const widget = (spec: unknown) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { generateName: 'w' },
  spec,
});

type Expected = HostileCase['expected'];
const created: Expected = { status: 201 };
const invalid = (message: RegExp): Expected => ({ status: 422, message });

function resourceCase(name: string, schema: object, spec: () => unknown, expected: Expected): HostileCase {
  const setUp = (user: Driver) => user.create(definitions, definition(schema));
  return { name, setUp, request: () => post(widgets, widget(spec())), expected };
}

function definitionCase(name: string, schema: () => object, expected: Expected): HostileCase {
  return { name, request: () => post(definitions, definition(schema())), expected };
}

function policy(spec: object) {
  const rule = { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] };
  return { metadata: { name: 'hostile' }, spec: { matchConstraints: { resourceRules: [rule] }, ...spec } };
}

/** The expressions know the ConfigMap's one value as `object.data.text`. */
function policyCase(name: string, spec: object, value: string, expected: Expected, atOnce = 1): HostileCase {
  return {
    name,
    async setUp(user) {
      await user.create(`${admission}/validatingadmissionpolicies`, policy(spec));
      await user.create(`${admission}/validatingadmissionpolicybindings`, {
        metadata: { name: 'hostile' },
        spec: { policyName: 'hostile', validationActions: ['Deny'] },
      });
    },
    request: () => times(atOnce, () => post(configMaps, { metadata: { generateName: 'c' }, data: { text: value } })),
    expected,
  };
}

const validations = (expression: string, count = 1) => ({ validations: times(count, () => ({ expression })) });
/** Opens a loop over the characters of that value. */
const each = (name: string) => `object.data.text.split('').all(${name}, `;
const megabyte = 'a'.repeat(1_000_000);
const quadraticSearch = "object.data.text.findAll('a*b|a').size() > 0";
const overCost = invalid(/cost limit exceeded|out of cost budget/);

const defaulting: HostileCase[] = [
  resourceCase(
    'Defaults: 290,000 empty items, 1,000 defaults each',
    listOf(objectOf(named(1000, { ...text, default: 'x' }))),
    () => times(290_000, () => ({})),
    { status: 413, message: /defaults would add/ },
  ),
  resourceCase(
    'Defaults: 290,000 empty items, 20,000 properties each',
    listOf(objectOf(named(20_000, text))),
    () => times(290_000, () => ({})),
    created,
  ),
  resourceCase(
    'Defaults: a small body that grows to the size limit',
    listOf(objectOf(named(100, { type: 'object', default: {} }))),
    () => times(1500, () => ({})),
    created,
  ),
  definitionCase(
    'Defaults: each level doubles the one below',
    () => nested<object>(60, { type: 'object', default: {} }, (inner) => listOf(inner, { default: [null, null] })),
    invalid(/default/),
  ),
  {
    name: 'Defaults: added later, on a list of 500 objects',
    async setUp(user) {
      await user.create(definitions, definition(listOf(objectOf({}))));
      for (let made = 0; made < 500; made++)
        await user.create(widgets, widget(times(made % 2 ? 70 : 2000, () => ({}))));
      const { spec } = definition(listOf(objectOf(named(100, { type: 'object', default: {} }))));
      const headers = { 'content-type': 'application/merge-patch+json' };
      await user.sendRaw({ method: 'PATCH', path: `${definitions}/widgets.example.com`, headers, body: { spec } });
      await until(async () => JSON.stringify(await user.get(`${widgets}?limit=20`)).includes('p99'));
    },
    request: () => ({ method: 'GET', path: widgets }),
    expected: { status: 200, message: /p99/ },
  },
];

const validation: HostileCase[] = [
  resourceCase(
    'Schema: 150,000 items against an enum of 100,000',
    listOf({ ...integer, enum: times(100_000, (index) => index) }),
    () => times(150_000, () => 99_999),
    created,
  ),
  resourceCase(
    'Schema: a set of 99,000 items',
    listOf(integer, { 'x-kubernetes-list-type': 'set' }),
    () => [...times(99_000, (index) => index), 0],
    invalid(/Duplicate/),
  ),
  resourceCase(
    'Schema: 290,000 items against a oneOf of 20,000',
    listOf({ ...integer, oneOf: times(20_000, (index) => ({ enum: [index] })) }),
    () => times(290_000, () => 1),
    invalid(/took more than \d+ s/),
  ),
  resourceCase(
    'Schema: a pattern whose states never repeat',
    { ...text, pattern: 'a[ab]{60}c' },
    () => `${randomBytes(700_000).toString('hex').replace(/[0-7]/g, 'a').replace(/[^a]/g, 'b')}xc`,
    invalid(/should match/),
  ),
  resourceCase(
    'Schema: a URI with a host of 900,000 characters',
    { ...text, format: 'uri' },
    () => `https://${times(900_000, (index) => String.fromCharCode(0x4e00 + (index % 20_000))).join('')}/`,
    { status: 413 },
  ),
  {
    name: 'Schema: 15,000 printer columns that search 250,000 values',
    async setUp(user) {
      const additionalPrinterColumns = times(15_000, (index) => ({
        name: `c${index}`,
        type: 'string',
        jsonPath: '..x',
      }));
      await user.create(definitions, definition(listOf(objectOf({})), { additionalPrinterColumns }));
      await user.create(widgets, widget(times(250_000, () => ({}))));
      for (let made = 0; made < 50; made++) await user.create(widgets, widget([]));
    },
    request: () => ({
      method: 'GET',
      path: widgets,
      headers: { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' },
    }),
    expected: { status: 200, message: /"cells"/ },
  },
  definitionCase(
    'Definition: 10 patterns of 200,000 parts',
    () =>
      objectOf(
        Object.fromEntries(
          times(10, (index) => [`p${index}`, { ...text, pattern: `${index}${'a{999}'.repeat(100)}` }]),
        ),
      ),
    created,
  ),
  definitionCase(
    'Definition: 20,000 rules',
    () => objectOf({ a: integer }, rules(...times(20_000, (index) => `self.a != ${index}`))),
    created,
  ),
  {
    name: 'Definition: 100 versions of 300 fields, and their discovery',
    setUp(user) {
      const body = definition(text);
      const version = (index: number) => ({
        name: `v${index + 2}`,
        served: true,
        storage: false,
        schema: { openAPIV3Schema: objectOf({ ...named(300, text), [`own${index}`]: text }) },
      });
      body.spec.versions.push(...times(99, version));
      return user.create(definitions, body);
    },
    request: () => [
      { method: 'GET', path: '/openapi/v3' },
      { method: 'GET', path: '/openapi/v2' },
      {
        method: 'GET',
        path: '/openapi/v2',
        headers: { accept: 'application/com.github.proto-openapi.spec.v2@v1.0+protobuf' },
      },
      {
        method: 'GET',
        path: '/apis',
        headers: { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' },
      },
    ],
    expected: { status: 200, message: /v100/ },
  },
];

const cel: HostileCase[] = [
  resourceCase(
    'CEL: a rule at each of 100 levels above 250,000 values',
    nested<object>(100, listOf(objectOf({})), (inner) => objectOf({ a: inner }, rules('has(self.a)'))),
    () =>
      nested<unknown>(
        100,
        times(250_000, () => ({})),
        (inner) => ({ a: inner }),
      ),
    created,
  ),
  resourceCase(
    'CEL: a rule on each of 140,000 items',
    listOf(objectOf({ a: integer }, rules('self.a >= 0'))),
    () => times(140_000, () => ({ a: 1 })),
    created,
  ),
  policyCase('CEL: a quadratic findAll', validations(quadraticSearch), 'a'.repeat(7000), created),
  policyCase(
    'CEL: a quadratic findAll, 60 requests at once',
    validations(quadraticSearch),
    'a'.repeat(1000),
    created,
    60,
  ),
  policyCase(
    'CEL: a quadratic findAll over 1 MB',
    validations(quadraticSearch),
    megabyte,
    invalid(/took more than \d+ s/),
  ),
  policyCase(
    'CEL: loops that spend the whole budget',
    validations(`${each('a')}${each('b')}a == b))`, 20),
    'a'.repeat(400),
    overCost,
  ),
  policyCase(
    'CEL: the size of 1 MB, 200 times',
    validations(`object.data.text.substring(999800).split('').all(a, size(object.data.text) > 0)`),
    megabyte,
    created,
  ),
  policyCase(
    'CEL: a search that nearly matches everywhere',
    validations("object.data.text.lastIndexOf(object.data.text.substring(999500) + 'b') < 0"),
    megabyte,
    created,
  ),
  policyCase(
    'CEL: a duration of a million digits',
    validations("duration(object.data.text) > duration('1s')"),
    '1'.repeat(1_000_000),
    invalid(/type conversion error/),
  ),
  policyCase(
    'CEL: time zones in a loop',
    validations(`${each('a')}timestamp(size(a)).getHours('Asia/Tokyo') >= 0)`),
    'a'.repeat(200_000),
    overCost,
  ),
  policyCase(
    'CEL: variables that hold on to all they make',
    {
      variables: times(200, (index) => ({ name: `v${index}`, expression: "object.data.text.split('')" })),
      validations: times(200, (index) => ({ expression: `size(variables.v${index}) > 0` })),
    },
    megabyte,
    invalid(/took more than \d+ MB/),
  ),
  {
    name: 'CEL: a type that doubles 40 times',
    request: () =>
      post(`${admission}/validatingadmissionpolicies`, policy(validations(`[1]${'.map(a, {a: a})'.repeat(40)} != []`))),
    expected: invalid(/nested too deeply/),
  },
  {
    name: 'CEL: a policy of 20,000 variables',
    request: () => {
      const variables = times(20_000, (index) => ({ name: `v${index}`, expression: '1' }));
      return post(`${admission}/validatingadmissionpolicies`, policy({ variables, ...validations('true') }));
    },
    expected: created,
  },
  {
    name: 'CEL: 64 match conditions with a quadratic findAll',
    setUp: (user) =>
      user.create(`${admission}/validatingwebhookconfigurations`, {
        metadata: { name: 'hostile' },
        webhooks: [
          {
            name: 'never.example.com',
            rules: policy({}).spec.matchConstraints.resourceRules,
            // The last condition is false, so the webhook is never called.
            clientConfig: { service: { namespace: 'default', name: 'absent' } },
            admissionReviewVersions: ['v1'],
            sideEffects: 'None',
            matchConditions: times(64, (index) => ({
              name: `c${index}`,
              expression: index < 63 ? quadraticSearch : 'false',
            })),
          },
        ],
      }),
    request: () => post(configMaps, { metadata: { name: 'c' }, data: { text: 'a'.repeat(1000) } }),
    expected: created,
  },
];

export const cases = [...defaulting, ...validation, ...cel];
