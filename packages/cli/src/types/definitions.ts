// What the types need of a CustomResourceDefinition. No API server has seen these, so nothing is taken on trust.
import { CustomResourceDefinitions, isPlainObject } from '@coracle/api';
import type { Manifest } from '@coracle/client/manifests';

/** One served version of a custom kind. */
export interface Definition {
  /** As `FILE:LINE`. */
  source: string;
  group: string;
  version: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** The stored version, or else the first that is served. */
  isMain: boolean;
  deprecated: boolean;
  schema: Record<string, unknown>;
}

interface Form {
  pattern: RegExp;
  words: string;
}

const NAME: Form = { pattern: /^[a-z][a-z0-9-]*$/, words: 'a lower-case letter, and then those, digits or -' };
const KIND: Form = { pattern: /^[a-z][a-z0-9-]*$/i, words: 'a letter, and then letters, digits or -' };
const GROUP: Form = { pattern: /^[a-z0-9][a-z0-9.-]*$/, words: 'a domain name in lower case' };
const SCOPE: Form = { pattern: /^(Namespaced|Cluster)$/, words: 'Namespaced or Cluster' };

const fieldsOf = (value: unknown) => (isPlainObject(value) ? value : {});

/** Other kinds are passed over, so that a whole installation manifest will do. */
export function readDefinitions(manifests: readonly Manifest[]): Definition[] {
  const found = manifests.filter(({ object }) => object.kind === CustomResourceDefinitions.kind);
  if (found.length === 0) throw new Error('there is no CustomResourceDefinition among these objects');
  const definitions = found.flatMap(versionsOf);
  if (definitions.length === 0) throw new Error(`${found[0]?.source}: no version has served: true`);

  const sources = new Map<string, string>();
  for (const { group, version, plural, source } of definitions) {
    const name = `${version} of ${plural}.${group}`;
    if (sources.has(name)) throw new Error(`${source}: ${name} is already defined at ${sources.get(name)}`);
    sources.set(name, source);
  }
  return definitions;
}

function versionsOf({ object, source }: Manifest): Definition[] {
  function refuse(problem: string): never {
    throw new Error(`${source}: ${problem}`);
  }
  function text(value: unknown, path: string, form: Form): string {
    if (typeof value === 'string' && form.pattern.test(value)) return value;
    if (value === undefined || value === null) refuse(`${path} is not set`);
    return refuse(`${path} cannot be ${JSON.stringify(String(value))}: it must be ${form.words}`);
  }

  const { apiVersion } = CustomResourceDefinitions;
  if (object.apiVersion !== apiVersion) refuse(`Kubernetes takes only ${apiVersion}, and not ${object.apiVersion}`);
  const spec = fieldsOf(object.spec);
  const common = {
    source,
    group: text(spec.group, 'spec.group', GROUP),
    kind: text(fieldsOf(spec.names).kind, 'spec.names.kind', KIND),
    plural: text(fieldsOf(spec.names).plural, 'spec.names.plural', NAME),
    namespaced: text(spec.scope, 'spec.scope', SCOPE) === 'Namespaced',
  };
  if (!Array.isArray(spec.versions)) refuse('spec.versions must be a list');

  const versions = spec.versions.map(fieldsOf);
  const main = versions.find(({ served, storage }) => served && storage) ?? versions.find(({ served }) => served);
  return versions.flatMap((each, index) => {
    const path = `spec.versions[${index}]`;
    if (typeof (each.served ?? false) !== 'boolean') refuse(`${path}.served must be true or false`);
    if (!each.served) return [];
    const schema = fieldsOf(each.schema).openAPIV3Schema;
    if (!isPlainObject(schema)) refuse(`${path}.schema.openAPIV3Schema is not set`);
    const version = text(each.name, `${path}.name`, NAME);
    return { ...common, version, isMain: each === main, deprecated: each.deprecated === true, schema };
  });
}
