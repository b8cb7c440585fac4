import { readFileSync } from 'node:fs';
import { CustomResourceDefinitions } from '@coracle/api';
import { expect } from 'vitest';
import { clusterTest } from '../support/index.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

function definition(kind: string, spec: object) {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { description: `A ${kind}.`, type: 'object', properties: { spec } };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com` },
    spec: { group: 'example.com', scope: 'Namespaced', names: { kind, plural }, versions },
  };
}

const ofAnyFields = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const intricate = {
  type: 'object',
  required: ['size', 'note'],
  properties: {
    size: { type: 'integer', minimum: 0.5, default: 1 },
    note: { type: 'string', nullable: true, description: 'Half a pair: \ud800' },
    mood: { type: 'string', enum: ['calm', '\u0085\u007f😀'] },
    port: { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, { type: 'string' }] },
    open: { ...ofAnyFields, properties: { known: { type: 'string' } } },
    inner: { ...ofAnyFields, 'x-kubernetes-embedded-resource': true },
    byName: { type: 'object', additionalProperties: { type: 'array', items: { type: 'boolean' } } },
  },
};

const list = (...items: object[]) => ({ input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });

// Of a List, kubectl checks each item itself, against version 2 in its protobuf form.
test('kubectl finds the mistakes in a List, and lets pass all that the server takes', async ({ client, kubectl }) => {
  await client.create(CustomResourceDefinitions, definition('Gadget', intricate));
  const gadget = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Gadget', metadata: { name: 'a' }, spec });
  const service = (port) => ({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'a' }, spec: { ports: [port] } });
  const inner = { apiVersion: 'v1', kind: 'Any', metadata: { name: 'b' }, more: 1 };
  const sound = { size: 2, note: null, port: 80, open: { unknown: [1] }, inner, byName: { a: [true] } };
  const create = 'create --dry-run=client -f -';
  await kubectl(create, list(gadget(sound), service({ port: 80, targetPort: 8080 }), definition('Other', intricate)));

  const { stderr } = await kubectl.attempt(create, list(gadget({ colour: 'red' }), service({ port: 'eighty' })));
  expect(stderr).toContain('unknown field "colour"');
  expect(stderr).toContain('missing required field "size"');
  expect(stderr).toContain('got "string", expected "integer"');
});

test.for(['plaintext', 'plaintext-openapiv2'])(
  'kubectl explain --output=%s describes a kind and its metadata',
  async (output, { client, kubectl }) => {
    await client.apply(CustomResourceDefinitions, definition('Widget', { type: 'string', description: 'Its gist.' }));
    const explain = (what: string) => kubectl(`explain --output=${output} ${what}`);
    expect(await explain('widgets')).toMatch(/A Widget\..*APIVersion defines.*Its gist\./s);
    expect(await explain('widgets.metadata')).toMatch(/Standard object's metadata.*CreationTimestamp is a timestamp/s);
    expect(await explain('pods.spec.containers')).toMatch(/side by side.*One program in a pod.*The image to run/s);
  },
);

test('every kind that is served has a description, and so has each of its fields', async ({ client }) => {
  const { definitions } = await client.request('GET', '/openapi/v2');
  const builtIn = Object.keys(definitions).filter((name) => !name.startsWith('com.example.'));
  expect(builtIn).toEqual(expect.arrayContaining(['io.k8s.metrics.v1beta1.PodMetrics', 'dev.coracle.v1.Trace']));
  const undescribed = builtIn.filter((name) =>
    [definitions[name], ...Object.values(definitions[name].properties ?? {})].some((each) => !each.description),
  );
  expect(undescribed).toEqual([]);
});

test("the descriptions are no part of the server's main script, which stays in memory", () => {
  const script = (name: string) => readFileSync(new URL(`../../dist/apiserver/${name}.cjs`, import.meta.url), 'utf8');
  const scripts = ['main', 'decoding-thread', 'rules-thread', 'descriptions'];
  expect(scripts.filter((name) => script(name).includes('One program in a pod'))).toEqual(['descriptions']);
});

test('version 2 follows the definitions, and refers to nothing that it lacks', async ({ client }) => {
  const read = () => client.request('GET', '/openapi/v2');
  const { metadata } = await client.create(CustomResourceDefinitions, definition('Gizmo', intricate));
  const document = await read();
  expect(document.definitions['com.example.v1.Gizmo'].properties.spec.required).toEqual(['size']);
  const references = new Set(JSON.stringify(document).match(/(?<="#\/definitions\/)[^"]+/g));
  expect(references.size).toBeGreaterThan(400);
  expect([...references].filter((name) => !document.definitions[name])).toEqual([]);

  await client.patch(CustomResourceDefinitions, metadata, {
    spec: { versions: [{ ...definition('Gizmo', intricate).spec.versions[0], served: false }] },
  });
  expect(Object.keys((await read()).definitions)).not.toContain('com.example.v1.Gizmo');
});
