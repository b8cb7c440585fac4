import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseManifests } from '@coracle/client/manifests';
import { expect, onTestFinished, test } from 'vitest';
import { readDefinitions } from './definitions.ts';
import { generateTypes } from './type-generator.ts';

const root = resolve(import.meta.dirname, '../../../..');
const read = (path) => readFileSync(join(root, path), 'utf8');
const typesOf = async (text) => generateTypes(readDefinitions(parseManifests(text, 'crd.yaml')));
const example = read('examples/operator/crd.yaml');

test("the example operator's types are those of its definition", async () => {
  const advice = 'in examples/operator, run `coracle types crd.yaml -o website.generated.ts`';
  expect(read('examples/operator/website.generated.ts'), advice).toBe(await typesOf(example));
});

const claims = `
import type { Draft, Int64, NamespacedMeta, ObjectMeta, StoredMeta } from 'coracle/client';
import type * as made from './made.ts';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const same = <A, B>(_: Same<A, B>) => {};
type Spec = made.K8sPolicySpec;
type Odd = 'a-b.c/d' | '' | '1' | 'say "*/"' | '__proto__' | 'constructor' | '[k: string]' | 'id' | '$id' | 'type'
  | 'enum' | 'properties' | 'description' | 'tsType' | 'nullable' | 'größe';

same<keyof typeof made, 'K8sPolicies' | 'K8sPoliciesV1beta1' | 'ResourcesAIo' | 'ResourcesBIo'>(true);
same<made.K8sPolicy['metadata'], NamespacedMeta>(true);
same<made.ResourceAIo['metadata'], StoredMeta>(true);
same<made.K8sPolicyV1beta1['anything'], unknown>(true);
same<Spec['port'], number | string>(true);
same<Spec['free'], unknown>(true);
same<Spec['open'], { a?: string; [k: string]: unknown } | undefined>(true);
same<Spec['empty'], { [k: string]: never } | undefined>(true);
same<Spec['template'], { apiVersion: string; kind: string; metadata?: ObjectMeta; [k: string]: unknown } | undefined>(true);
same<Spec['note'], string | null | undefined>(true);
same<Spec['modes'], ('a' | 'b"' | null)[] | undefined>(true);
same<Spec['levels'], (0 | -1)[] | undefined>(true);
same<[Spec['path'], Spec['enabled']], [string, boolean]>(true);
same<Spec['bytes'], Int64 | undefined>(true);
same<Spec['sizes'], { [k: string]: number[] } | undefined>(true);
same<Spec['link'], { $ref?: string }>(true);
same<NonNullable<Spec['odd']>, Record<Odd, boolean>>(true);

const draft: Draft<made.K8sPolicy> = { spec: { port: 1, free: [null], open: { b: { c: 1 } }, template: { spec: {} } } };
// @ts-expect-error: the API server would prune it.
const misspelt: Draft<made.K8sPolicy> = { spec: { prot: 1 } };
// @ts-expect-error: it is only required.
type Undeclared = Spec['undeclared'];
`;

test('the types of unusual definitions say what the API server answers, by the strict compiler', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'types-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const objects = join(root, 'packages/api/src/objects');
  const compilerOptions = {
    ...JSON.parse(read('tsconfig.json')).compilerOptions,
    types: [],
    module: 'preserve',
    paths: { 'coracle/client': ['./client.ts'] },
  };
  const made = await typesOf(read('packages/cli/src/types/odd-definitions.fixture.yaml'));
  for (const [name, text] of Object.entries({
    'made.ts': made,
    'claims.ts': claims,
    'client.ts': `export * from '${objects}/objects.ts'; export * from '${objects}/kinds.generated.ts';`,
    'tsconfig.json': JSON.stringify({ compilerOptions }),
  }))
    writeFileSync(join(folder, name), text);
  const tsc = spawnSync(join(root, 'node_modules/.bin/tsc'), ['--project', folder], { encoding: 'utf8' });
  expect(tsc.status, tsc.stdout + made).toBe(0);
});

const html = '{ type: string, description: The page to serve. }';

test.for([
  [
    html,
    '{ $ref: /etc/passwd }',
    'crd.yaml:1: in v1 of Website, openAPIV3Schema.properties.spec.properties.html has a $ref',
  ],
  [html, '{ type: int }', 'html.type must be array, boolean'],
  [html, '{ description: a }', 'html needs a type'],
  [html, 'string', 'html must be a schema'],
  [html, '{ type: array }', 'html.items must be a schema'],
  [html, `${'{ type: array, items: '.repeat(70)}{ type: string }${'}'.repeat(70)}`, 'more than 64 levels'],
  ['kind: Website', 'kind: "A; b()"', 'spec.names.kind cannot be "A; b()"'],
  ['scope: Namespaced', '', 'spec.scope is not set'],
  ['served: true', 'served: false', 'no version has served: true'],
  ['k8s.io/v1', 'k8s.io/v1beta1', 'Kubernetes takes only apiextensions.k8s.io/v1'],
  ['kind: CustomResourceDefinition', 'kind: Website', 'there is no CustomResourceDefinition'],
  [example, `${example}---\n${example}`, 'is already defined at crd.yaml:1'],
])('a faulty definition is refused by name (%#)', async ([old, fault, message]) => {
  await expect(typesOf(example.replace(old, () => fault))).rejects.toThrow(message);
});
