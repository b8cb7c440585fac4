// The objects on which sequences work: the samples of built-in kinds, and those of two custom kinds.
import { readFileSync } from 'node:fs';
import { type CustomResourceDefinition, joinApiVersion, type KubeObject } from '@coracle/api';
import { schemaTable } from '@coracle/api/schema';
import { readYaml } from '@coracle/api/yaml';
import { until } from '../support/waiting.ts';
import type { Scope } from './edits.ts';
import { type Form, formOfSchema, formOfType } from './form.ts';
import { scopeFor } from './scope.ts';
import type { Server } from './server.ts';
import type { Step } from './steps.ts';

export interface Subject {
  /** `Pod/full`. */
  title: string;
  kind: string;
  name: string;
  /** The first is the sample's. */
  apiVersions: string[];
  subresources: string[];
  sample: KubeObject;
  form: Form;
  scope: Scope;
  collection(apiVersion: string): string;
}

function documentsIn<T>(file: string): T[] {
  // The files are the test's own, and both servers check what is in them.
  return [...readYaml(readFileSync(new URL(file, import.meta.url), 'utf8'))].map(({ value }) => value as T);
}

const definitions = documentsIn<CustomResourceDefinition>('definitions.yaml');
const METADATA = formOfType('io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta', 'metadata');

/** Upstream's admission learns late that a quota or a range has gone, so no other subject shares their namespace. */
const namespaceFor = (kind: string) => (/^(ResourceQuota|LimitRange)$/.test(kind) ? 'limits' : 'default');

function subjectOf(
  sample: KubeObject,
  plural: string,
  namespaced: boolean,
  facts: Pick<Subject, 'apiVersions' | 'subresources' | 'form'>,
): Subject {
  const { kind, metadata } = sample;
  const within = namespaced ? `/namespaces/${namespaceFor(kind)}` : '';
  return {
    ...facts,
    title: `${kind}/${metadata.name}`,
    kind,
    name: metadata.name,
    sample,
    scope: scopeFor(sample),
    collection: (apiVersion) => `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${within}/${plural}`,
  };
}

function builtIn(sample: KubeObject): Subject {
  const served = schemaTable.resources.filter(
    ({ group, version }) => joinApiVersion(group, version) === sample.apiVersion,
  );
  const resource = served.find(({ kind, name }) => kind === sample.kind && !name.includes('/'));
  if (!resource?.type) throw new Error(`${sample.kind} is not served`);
  const subresources = ['status', 'scale'].filter(
    (part) => scopeFor(sample)([part]) && served.some(({ name }) => name === `${resource.name}/${part}`),
  );
  const facts = { apiVersions: [sample.apiVersion], subresources, form: formOfType(resource.type) };
  return subjectOf(sample, resource.name, resource.namespaced, facts);
}

function custom(sample: KubeObject): Subject {
  const spec = definitions.find((each) => each.spec.names.kind === sample.kind)?.spec;
  const [first] = spec?.versions ?? [];
  if (!spec || !first) throw new Error(`${sample.kind} is not defined`);
  const form = formOfSchema(first.schema?.openAPIV3Schema ?? {});
  const fields = form.fields?.().map((field) => (field.name === 'metadata' ? METADATA : field)) ?? [];
  return subjectOf(sample, spec.names.plural, spec.scope === 'Namespaced', {
    apiVersions: spec.versions.map(({ name }) => `${spec.group}/${name}`),
    subresources: Object.keys(first.subresources ?? {}),
    form: { ...form, fields: () => fields },
  });
}

/** Upstream's API server writes a FlowSchema's status by itself, at a moment that nobody can foresee. */
const isLeftAlone = ({ kind }: KubeObject) => kind !== 'FlowSchema';

const everySubject: Subject[] = [
  ...documentsIn<KubeObject>('custom-samples.yaml').map(custom),
  ...documentsIn<KubeObject>('../kinds/samples.yaml').map(builtIn),
];

/** Those for which steps are drawn. */
export const subjects = everySubject.filter(({ sample }) => isLeftAlone(sample));

interface Regression {
  rule: string;
  subject: string;
  steps: (Pick<Step, 'verb'> & Partial<Step>)[];
}

export const regressions = documentsIn<Regression>('regressions.yaml').map((regression) => {
  const subject = everySubject.find(({ title }) => title === regression.subject);
  if (!subject) throw new Error(`regressions.yaml names ${regression.subject}, which is no subject`);
  const usual = { apiVersion: subject.sample.apiVersion, query: { fieldManager: 'ann' } };
  return { rule: regression.rule, subject, steps: regression.steps.map((step): Step => ({ ...usual, ...step })) };
});

/** Makes what the subjects need, and waits until each of them could be created. */
export async function prepareSubjects(server: Server): Promise<void> {
  const create = async (path: string, object: object) => {
    const { code, text } = await server.send('POST', path, JSON.stringify(object));
    if (code !== 201 && code !== 409) throw new Error(`POST ${path} answered ${text}`);
  };
  await create('/api/v1/namespaces', { metadata: { name: 'limits' } });
  await create('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  for (const definition of definitions)
    await create('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', definition);
  for (const { sample, collection } of subjects) {
    const path = `${collection(sample.apiVersion)}?dryRun=All`;
    await until(async () => (await server.send('POST', path, JSON.stringify(sample))).code === 201);
  }
}
