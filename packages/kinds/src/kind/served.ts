import { cloneJson, joinApiVersion, type KubeObject, type Resource } from '@coracle/api';
import { type ResourceSchema, schemaTable } from '@coracle/api/schema';
import { type Field, validating } from '../validation/field.ts';
import { checkAgainstSchema } from '../validation/schema.ts';
import { type Conversion, defineKind, type Kind, type PartSubresource, type SelectableFields } from './kind.ts';

export type Hooks<T extends KubeObject> = Omit<Kind<T>, 'resource'>;

function schemaOf({ apiVersion, plural }: Resource): ResourceSchema | undefined {
  return schemaTable.resources.find(
    ({ group, version, name }) => name === plural && joinApiVersion(group, version) === apiVersion,
  );
}

/** A built-in kind, with the short names and categories that it has in Kubernetes. */
export function builtIn<T extends KubeObject>(resource: Resource<T>, hooks: Hooks<NoInfer<T>>): Kind {
  const { shortNames, categories } = schemaOf(resource) ?? {};
  return defineKind({ resource, shortNames, categories, ...hooks });
}

/** A kind that is served so that charts install, and says on every write that nothing will come of it. */
export function storedOnly<T extends KubeObject>(
  resource: Resource<T>,
  { check, ...hooks }: Hooks<NoInfer<T>> & { check?(root: Field<NoInfer<T>>): void } = {},
): Kind {
  const type = schemaOf(resource)?.type ?? '';
  return builtIn(resource, {
    validate: validating<T>((root) => {
      checkAgainstSchema(root, type);
      check?.(root);
    }),
    warnings: () => [notActedOn(`this ${resource.kind}`)],
    ...hooks,
  });
}

export const notActedOn = (what: string): string => `${what} is stored, but Coracle does not act on it`;

/** A warning for each of these fields below `path` that is in use. test/kinds/field-uses.yaml lists them all. */
export function ignoredFields(path: string, inUse: Record<string, unknown>): string[] {
  return Object.keys(inUse).flatMap((field) => (inUse[field] ? notActedOn(path ? `${path}.${field}` : field) : []));
}

/** A `status` subresource with no rules of its own. */
export const status: PartSubresource<KubeObject> = { type: 'part' };

/** One that leaves the metadata alone as well. Most let a controller label and annotate what it reports on. */
export const statusOnly: PartSubresource<KubeObject> = {
  type: 'part',
  unowned: ['metadata', 'spec'],
  prepare(object, old) {
    object.metadata = { ...old.metadata, managedFields: object.metadata.managedFields };
  },
};

export const specOf = (object: { spec?: unknown }): unknown => object.spec;

export function selectable<T>(readers: Record<string, (object: T) => string | undefined>): SelectableFields<T> {
  const entries = Object.entries(readers);
  return {
    names: Object.keys(readers),
    read(object) {
      const values: Record<string, string | undefined> = {};
      for (const [name, read] of entries) values[name] = read(object);
      return values;
    },
  };
}

/** Puts everything back as it is in `old`, but for the record of who wrote what. For a subresource's `prepare`. */
export function revert<T extends KubeObject>(object: T, old: T): void {
  const { managedFields } = object.metadata;
  Object.assign(object, cloneJson(old));
  object.metadata.managedFields = managedFields;
}

/** Serves the objects of `stored` as another version. */
export function convertedBy<T, Stored extends KubeObject>(
  stored: Resource<Stored>,
  toStored: (object: T) => Stored,
  fromStored: (object: Stored) => T,
): Conversion<T> {
  return {
    storedAs: stored,
    toStored: (objects) => objects.map(toStored),
    // Storage holds only this one other version.
    fromStored: (objects) => (objects as Stored[]).map(fromStored),
  };
}
