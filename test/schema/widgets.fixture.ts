import { CustomResourceDefinitions, type Resource } from '@coracle/api';
import type { Client } from '@coracle/client';

export const fields = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });

export const version = (name: string, spec: object, more: object = {}) => ({
  name,
  served: true,
  storage: name === 'v1',
  schema: { openAPIV3Schema: fields({ spec, status: fields({ replicas: { type: 'integer' } }) }) },
  ...more,
});

/** Defines Widget in a group named after the test's namespace, so that tests can run side by side. */
export async function defineWidgets(client: Client, namespace: string, versions: object[], more: object = {}) {
  const group = `${namespace}.example.com`;
  const names = { kind: 'Widget', plural: 'widgets' };
  const spec = { group, scope: 'Namespaced', names, versions, ...more };
  const name = `${spec.names.plural}.${group}`;
  const definition = await client.create(CustomResourceDefinitions, { metadata: { name }, spec });
  const at = (served: string): Resource => ({ ...spec.names, apiVersion: `${group}/${served}`, namespaced: true });
  return { definition, name, Widgets: at('v1'), at };
}
