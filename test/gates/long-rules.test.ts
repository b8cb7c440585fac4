// Rules that take too long for the API server's main thread run on another, with the same outcome.
import {
  ConfigMaps,
  CustomResourceDefinitions,
  ValidatingAdmissionPolicies,
  ValidatingAdmissionPolicyBindings,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { defineWidgets, fields, version } from '../schema/widgets.fixture.ts';
import { clusterTest, until } from '../support/index.ts';
import { refusal } from './gates.fixture.ts';

const test = clusterTest({ nodes: 0, without: ['scheduler', 'controller-manager'] });

/** No search of a text this long starts on the main thread. */
const long = 'a'.repeat(200_000);

async function enforce(client: Client, namespace: string, spec: object) {
  const metadata = { name: namespace };
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }];
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  await client.create(ValidatingAdmissionPolicies, {
    metadata,
    spec: { matchConstraints: { resourceRules, namespaceSelector }, ...spec },
  });
  await client.create(ValidatingAdmissionPolicyBindings, {
    metadata,
    spec: { policyName: namespace, validationActions: ['Deny'] },
  });
  return (text: string) => client.create(ConfigMaps, { metadata: { namespace, generateName: 'c' }, data: { text } });
}

test('a long policy judges as a brief one does, and can ask the authorizer', async ({ client, namespace, expect }) => {
  const mayDelete = (who: string) => `${who}.group('').resource('secrets').check('delete').allowed()`;
  const create = await enforce(client, namespace, {
    validations: [
      { expression: "object.data.text.matches('^a+$')", messageExpression: "'size ' + string(size(object.data.text))" },
      { expression: `${mayDelete('authorizer')} && !${mayDelete("authorizer.serviceAccount('x', 'y')")}` },
    ],
  });
  for (const text of ['a', long]) {
    expect((await create(text)).data).toEqual({ text });
    expect((await refusal(create(`${text}!`))).message).toContain(`denied request: size ${text.length + 1}`);
  }
});

test('a policy that takes too much memory fails, and the next request is judged afresh', async ({
  client,
  namespace,
  expect,
}) => {
  const names = Array.from({ length: 400 }, (_, index) => `v${index}`);
  const create = await enforce(client, namespace, {
    variables: names.map((name) => ({ name, expression: "object.data.text.split('')" })),
    validations: names.map((name) => ({ expression: `size(variables.${name}) > 0` })),
  });
  expect((await refusal(create(long))).message).toMatch(/its expressions took more than \d+ MB/);
  expect((await create('a')).data).toEqual({ text: 'a' });
});

test('a long validation reports the same faults, and keeps large integers exact', async ({
  client,
  namespace,
  expect,
}) => {
  const rule = { rule: 'self.count == 9007199254740993', message: 'inexact' };
  const spec = fields(
    { text: { type: 'string', pattern: '^a+$' }, count: { type: 'integer' } },
    { 'x-kubernetes-validations': [rule] },
  );
  const { Widgets } = await defineWidgets(client, namespace, [version('v1', spec)]);
  const create = (text: string, count: bigint) =>
    client.create(Widgets, { metadata: { namespace, generateName: 'w' }, spec: { text, count } });
  await create(long, 2n ** 53n + 1n);
  const { details } = await refusal(create(`${long}!`, 2n ** 53n));
  expect(details?.causes?.map(({ field }) => field)).toEqual(['spec.text', 'spec']);
});

test('defaults cannot swell an object, nor keep one from being listed and deleted', async ({
  client,
  namespace,
  expect,
}) => {
  const listOf = (properties: object) => [version('v1', { type: 'array', items: fields(properties) })];
  const { Widgets, name } = await defineWidgets(client, namespace, listOf({}));
  const widget = (name: string, length: number) => ({
    metadata: { namespace, name },
    spec: Array.from({ length }, () => ({})),
  });
  await client.create(Widgets, widget('few', 1));
  await client.create(Widgets, widget('many', 5000));

  const pad = 'x'.repeat(1000);
  await client.patch(
    CustomResourceDefinitions,
    { name },
    { spec: { versions: listOf({ pad: { type: 'string', default: pad } }) } },
  );
  const { items } = await client.list(Widgets, { namespace });
  expect(items).toMatchObject([{ spec: [{ pad }] }, { spec: widget('many', 5000).spec }]);
  expect(await refusal(client.create(Widgets, widget('more', 5000)))).toMatchObject({ code: 413 });
  await client.delete(CustomResourceDefinitions, { name });
  await until(async () => !(await client.find(CustomResourceDefinitions, { name })));
});

test('a definition may not have more than 100 versions', async ({ client, namespace, expect }) => {
  const versions = Array.from({ length: 101 }, (_, index) => version(`v${index + 1}`, fields({})));
  expect((await refusal(defineWidgets(client, namespace, versions))).message).toContain('at most 100 items');
});
