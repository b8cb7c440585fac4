// CEL in custom resources and policies, put to Coracle and to kube-apiserver alike.
import { readFileSync } from 'node:fs';
import { loadCel } from '@coracle/cel';
import { comparingTest, type Server } from '../gates/upstream.fixture.ts';
import { until } from '../support/index.ts';
import { causesOf, costFaultsOf, define, definition, faultsOfSchema, outcomesOf, thing } from './compare.fixture.ts';
import { generateExpressions, schema, value } from './generated.fixture.ts';

const test = comparingTest();

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const RUNS = Number(process.env.FUZZ_RUNS ?? 150);

const generated = generateExpressions(SEED, RUNS);
const conditions = generateExpressions(SEED, RUNS, ['bool']);

const ADMISSION = '/apis/admissionregistration.k8s.io/v1';

const both = <T>(servers: Server[], ask: (server: Server) => Promise<T>) => Promise.all(servers.map(ask));
const rules = (...all: (string | object)[]) => ({
  'x-kubernetes-validations': all.map((rule) => (typeof rule === 'string' ? { rule } : rule)),
});
const object = (properties: object, more?: object) => ({ type: 'object', properties, ...more });
const text = { type: 'string' };

test('expressions have the same values, and fail with the same words', async ({ servers, expect }) => {
  const lines = readFileSync(new URL('expressions.txt', import.meta.url), 'utf8').split('\n');
  const expressions = [...lines.filter((line) => /^[^#]/.test(line)), ...generated];
  const [ours, theirs] = await both(servers, (server) =>
    outcomesOf(server, 'values.example.com', expressions, schema, value),
  );
  expect(theirs.filter((outcome) => outcome.endsWith('=>  '))).toEqual([]);
  expect(ours).toEqual(theirs);
});

test('rules have the same estimated cost', async ({ servers, expect }) => {
  const cel = await loadCel();
  const estimated = conditions.flatMap((rule) => {
    try {
      return {
        rule,
        cost: cel.analyze(rule, { self: cel.typeOfSchema(schema) }, false).estimate(cel.sizeLimitsOf(schema)),
      };
    } catch {
      return [];
    }
  });
  const [ours, theirs] = await both(servers, (server) => costFaultsOf(server, estimated, schema));
  expect(theirs.length).toBeGreaterThan(RUNS / 2);
  expect(ours).toEqual(theirs);
});

test('definitions are refused for the same reasons', async ({ servers, expect }) => {
  const words = { type: 'array', items: text };
  const costly = {
    ...text,
    ...rules("self.matches('^[a-z]+(-[a-z]+)*(/[a-z]+(-[a-z]+)*)*(:[0-9]+)?(@[a-z0-9]+:[a-f0-9]+)?$')"),
  };
  const schemas = [
    { ...words, ...rules("self.all(word, word.contains('a'))") },
    { ...words, ...rules({ rule: 'true', messageExpression: "'has ' + string(self.size())" }) },
    { type: 'object', additionalProperties: costly },
    object(
      Object.fromEntries(
        Array.from({ length: 25 }, (_, index) => [`p${index}`, { ...costly, maxLength: 900_000 + index * 1000 }]),
      ),
    ),
    { type: 'array', maxItems: 5, items: object({ a: { ...text, maxLength: 5, ...rules('self == oldSelf') } }) },
    {
      ...text,
      ...rules('self', { rule: 'true', messageExpression: '1' }, { rule: 'true', messageExpression: 'other' }),
    },
    { ...text, ...rules({ rule: 'true', optionalOldSelf: true }, { rule: 'oldSelf == self', optionalOldSelf: true }) },
    { ...text, ...rules(' ', 'true &&\ntrue', { rule: 'true', message: ' ' }, { rule: 'true', reason: 'Because' }) },
    { ...text, ...rules('1 +', '(true', 'true true') },
    { 'x-kubernetes-int-or-string': true, ...rules('self') },
    { 'x-kubernetes-preserve-unknown-fields': true, ...rules('true') },
    object({ any: { 'x-kubernetes-preserve-unknown-fields': true } }, rules('has(self.any)')),
    object({ a: text }, rules({ rule: 'true', fieldPath: '.b' })),
    { ...text, default: 'a', ...rules("self != 'a'") },
  ];
  const ask = (server: Server) => Promise.all(schemas.map((each) => faultsOfSchema(server, each)));
  const [ours, theirs] = await both(servers, ask);
  expect(theirs).not.toContainEqual([]);
  expect(ours).toEqual(theirs);
});

test('updates meet the same verdicts, and a rule that came later only warns of what is unchanged', async ({
  servers,
  expect,
}) => {
  const group = 'updates.example.com';
  const short = { ...text, maxLength: 9 };
  const fields = {
    ...{ name: short, namespace: short, timeout: { ...short, format: 'duration' } },
    limits: { type: 'object', maxProperties: 9, additionalProperties: { type: 'integer' } },
  };
  const stricter = object(
    {
      ...fields,
      name: { ...short, ...rules("self.startsWith('x')", { rule: 'int(self) > 0', reason: 'FieldValueForbidden' }) },
    },
    rules(
      { rule: 'self.namespace == oldSelf.__namespace__', fieldPath: '.namespace', reason: 'FieldValueDuplicate' },
      { rule: 'self.limits.a < 5', fieldPath: ".limits['a']", messageExpression: "'a is %d'.format([self.limits.a])" },
      { rule: "oldSelf.?timeout.orValue(duration('0s')) == self.timeout", optionalOldSelf: true },
    ),
  );
  const first = { name: '1', namespace: 'n', timeout: '1s', limits: { a: 7 } };
  const [ours, theirs] = await both(servers, async (server) => {
    const path = await define(server, group, object(fields));
    await server('POST', path, { body: thing(group, first) });
    const { metadata, spec } = definition(group, stricter);
    await server('PATCH', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${metadata.name}`, {
      body: { spec },
    });
    const patch = (changes: object) => server('PATCH', `${path}/a?dryRun=All`, { body: { spec: changes } });
    await until(async () => (await patch({ name: '2' })).code === 422);
    const answers = await Promise.all(
      [{ namespace: 'm' }, { name: 'x' }, { limits: { a: 8 } }, { limits: null }].map(patch),
    );
    return answers.map((answer) => ({ causes: causesOf(answer), warnings: answer.warnings }));
  });
  expect(theirs[0].warnings).toHaveLength(1);
  expect(ours).toEqual(theirs);
});

function policy(name: string, spec: object) {
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }];
  const matchConstraints = { resourceRules, objectSelector: { matchLabels: { policy: name } } };
  return { metadata: { name }, spec: { matchConstraints, validations: [{ expression: 'true' }], ...spec } };
}

const validating = (...all: string[]) => ({ validations: all.map((expression) => ({ expression })) });
const named = (...all: string[]) => all.map((expression, index) => ({ name: `v${index}`, expression }));

test('policies are refused for the same reasons', async ({ servers, expect }) => {
  const specs = [
    validating(
      'object.immutable',
      "[1, 'a'] == []",
      'params.a == 1',
      "request.uid == ''",
      'variables.a',
      "int('a') == 1",
    ),
    validating("namespaceObject.metadata.labels['a'] == 1", "authorizer.resource('a').check('get').allowed()"),
    { validations: [{ expression: 'true', messageExpression: "authorizer.path('/').check('get').reason()" }] },
    { validations: [{ expression: 'true', messageExpression: 'object.metadata.name' }] },
    { variables: named('variables.v1', '[1]', 'variables.v1[0] + "a"'), ...validating('variables.v1') },
    { variables: named('true'), matchConditions: named('variables.v0', 'object.a') },
    { auditAnnotations: [{ key: 'a', valueExpression: '1' }] },
  ];
  const ask = (server: Server, spec: object) =>
    server('POST', `${ADMISSION}/validatingadmissionpolicies?dryRun=All`, { body: policy('a', spec) });
  const [ours, theirs] = await both(servers, (server) =>
    Promise.all(specs.map(async (spec) => causesOf(await ask(server, spec)))),
  );
  expect(theirs).not.toContainEqual([]);
  expect(ours).toEqual(theirs);
});

test('policies deny with the same words', async ({ servers, expect }) => {
  const mayGet = "authorizer.requestResource.check('get').allowed()";
  const squared = "object.data.text.split('').all(a, object.data.text.split('').all(b, a == b))";
  const nearLimit =
    "object.data.text.split('').all(a, object.data.text.substring(1000).split('').all(b, true) || true) || true";
  const specs = [
    validating('object.spec.replicas > 1'),
    validating('object.data.text > 1'),
    validating('oldObject.data == object.data'),
    validating("request.namespace != 'default' || namespaceObject.metadata.name != 'default'"),
    validating(`!(${mayGet} && ${mayGet})`),
    validating(`${mayGet} && ${mayGet} && ${mayGet}`),
    validating(squared),
    validating(...Array(20).fill(`${mayGet} && ${mayGet}`)),
    { variables: named('object.absent', 'variables.v0 + 1'), ...validating('variables.v1 > 1') },
    { variables: named(squared), ...validating('variables.v0 || true', 'false') },
    { matchConditions: named('object.a == 1', 'object.b == 1', nearLimit) },
    { validations: [{ expression: 'false', message: 'plain', messageExpression: 'string(object.absent)' }] },
  ];
  const [ours, theirs] = await both(servers, async (server) => {
    for (const [index, spec] of specs.entries()) {
      const body = policy(`p${index}`, spec);
      expect(causesOf(await server('POST', `${ADMISSION}/validatingadmissionpolicies`, { body }))).toEqual([]);
      const binding = {
        metadata: body.metadata,
        spec: { policyName: body.metadata.name, validationActions: ['Deny'] },
      };
      await server('POST', `${ADMISSION}/validatingadmissionpolicybindings`, { body: binding });
    }
    const denial = async (index: number) => {
      const body = { metadata: { name: 'a', labels: { policy: `p${index}` } }, data: { text: 'a'.repeat(1010) } };
      const answer = await server('POST', '/api/v1/namespaces/default/configmaps?dryRun=All', { body });
      return answer.code === 422 && answer.body.message;
    };
    return Promise.all(specs.map((_, index) => until(() => denial(index))));
  });
  expect(ours).toEqual(theirs);
});
