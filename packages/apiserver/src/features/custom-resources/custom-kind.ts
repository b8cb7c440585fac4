// Turns a definition into kinds, which the generic handler serves just as it does the built-in ones.

import {
  type CustomResourceDefinition,
  type CustomResourceDefinitionVersion,
  forbidden,
  type KubeObject,
  type Resource,
} from '@coracle/api';
import type { Conversion, Kind, Subresource, WriteContext } from '@coracle/kinds';
import { finalizerWarnings, statusOnly } from '@coracle/kinds';
import { normalize, paced } from '@coracle/schema';
import { mapInTimeSlices } from '../../core/jobs/time-slice.ts';
import type { WebhookCaller } from '../admission/webhooks/caller.ts';
import { columnsOf, selectableFieldsOf } from './columns.ts';
import { convertByWebhook, relabel } from './conversion.ts';
import { storageVersionOf } from './definition/kind.ts';
import { customScale, scaleErrors } from './scale.ts';
import { applyDefaults, applyDefaultsIfSmall, applyDefaultsInSteps } from './schema/defaults.ts';
import { shapeOfSchema } from './schema/shape.ts';
import { asResource, type Schema } from './schema/walk.ts';

export interface Surroundings {
  webhooks: WebhookCaller;
  isTerminating(): boolean;
}

/** The resource under which a definition's objects are stored. */
export function storedResource(definition: CustomResourceDefinition): Resource {
  const { group, scope, names } = definition.spec;
  const apiVersion = `${group}/${storageVersionOf(definition)?.name}`;
  return { apiVersion, kind: names.kind, plural: names.plural, namespaced: scope === 'Namespaced' };
}

/** A kind for each served version. */
export function customKinds(definition: CustomResourceDefinition, surroundings: Surroundings): Kind[] {
  const { group, versions } = definition.spec;
  const schemas = new Map(
    versions.map(({ name, schema }) => [`${group}/${name}`, asResource(schema?.openAPIV3Schema)]),
  );
  const stored = storedResource(definition);
  const schemaOf = (apiVersion: string) => schemas.get(apiVersion) ?? asResource();
  return versions
    .filter((version) => version.served)
    .map((version) => {
      const resource = { ...stored, apiVersion: `${group}/${version.name}` };
      const { singular, listKind, shortNames, categories } = definition.status.acceptedNames;
      const schema = schemaOf(resource.apiVersion);
      // Until a definition is first edited, its stored objects already fit it.
      const mayHaveChanged = version.storage && definition.metadata.generation !== 1;
      return {
        ...{ resource, singular, listKind, shortNames, categories },
        ...writeHooks(version, schema),
        customSchema: version.schema?.openAPIV3Schema,
        // Made on first use: most kinds of a large operator are never written.
        get shape() {
          return shapeOfSchema(schema);
        },
        deprecation: version.deprecated
          ? (version.deprecationWarning ?? `${resource.apiVersion} ${resource.kind} is deprecated`)
          : undefined,
        prepareCreate(object, { request }) {
          if (surroundings.isTerminating()) {
            const why = 'create not allowed while custom resource definition is terminating';
            throw forbidden({ group, resource: resource.plural }, object.metadata.name, why);
          }
          // The status has been cleared since the defaults were set, and may have defaults of its own.
          const status = schema.properties?.status;
          if (status?.default === undefined) return;
          const growth = applyDefaults(object, { properties: { status } });
          request?.expectLongWork(growth);
        },
        columns: columnsOf(version),
        fields: selectableFieldsOf(version),
        conversion:
          versions.length > 1
            ? {
                storedAs: stored,
                ...conversionOf(definition, { served: resource, stored: stored.apiVersion }, schemaOf, surroundings),
              }
            : undefined,
        afterRead: mayHaveChanged ? (object) => conformInPlace(object, schema) : undefined,
      };
    });
}

function writeHooks({ subresources: { status, scale } = {} }: CustomResourceDefinitionVersion, schema: Schema) {
  async function validate(object: KubeObject, old: KubeObject | undefined, write: WriteContext, isOfStatus = false) {
    const { validateCustomResource } = await import('./schema/validation.ts');
    return [
      ...(await validateCustomResource(
        schema,
        { value: withoutManagedFields(object), old: old && withoutManagedFields(old), isOfStatus },
        write,
      )),
      ...(scale ? scaleErrors(object, scale) : []),
    ];
  }
  const subresources: Record<string, Subresource<KubeObject>> = {};
  const validateStatus: typeof validate = (object, old, write) => validate(object, old, write, true);
  if (status) subresources.status = { ...statusOnly, unowned: ['spec'], validate: validateStatus };
  if (scale) subresources.scale = customScale(scale);
  return {
    async defaults(object, pace) {
      const growth = await paced(applyDefaultsInSteps(object, schema), pace);
      pace?.expectLongWork(growth);
    },
    validate,
    warnings: finalizerWarnings,
    generationOf: (object) => ({
      ...object,
      apiVersion: undefined,
      metadata: undefined,
      ...(status && { status: undefined }),
    }),
    updateNeedsVersion: true,
    subresources,
  } satisfies Partial<Kind>;
}

/** No schema or rule can see them, and they are often half of an object. */
function withoutManagedFields(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}

function pruned(object: KubeObject, schema: Schema): KubeObject {
  return normalize(object, shapeOfSchema(schema));
}

function conformed(object: KubeObject, schema: Schema): KubeObject {
  applyDefaultsIfSmall(object, schema);
  return pruned(object, schema);
}

function conformInPlace(object: KubeObject, schema: Schema): void {
  const result = conformed(object, schema);
  for (const key of Object.keys(object)) Reflect.deleteProperty(object, key);
  Object.assign(object, result);
}

/** Objects take the defaults of the version that they are stored in, and are pruned to the one they become. */
function conversionOf(
  definition: CustomResourceDefinition,
  { served, stored }: { served: Resource; stored: string },
  schemaOf: (apiVersion: string) => Schema,
  { webhooks }: Surroundings,
): Conversion<KubeObject> {
  const webhook = definition.spec.conversion?.webhook;
  const convert = webhook ? convertByWebhook(webhook, webhooks) : relabel;
  return {
    async toStored(objects) {
      if (served.apiVersion === stored) return objects;
      return mapInTimeSlices(await convert(objects, stored), (object) => {
        applyDefaults(object, schemaOf(stored));
        return pruned(object, schemaOf(stored));
      });
    },
    async toVersion(object, apiVersion) {
      const { group, versions } = definition.spec;
      if (!versions?.some(({ name }) => `${group}/${name}` === apiVersion)) return undefined;
      const [converted] = await convert([object], apiVersion);
      return converted && { object: converted, shape: shapeOfSchema(schemaOf(apiVersion)) };
    },
    async fromStored(objects) {
      const current = await mapInTimeSlices(objects, (object) => conformed(object, schemaOf(object.apiVersion)));
      return mapInTimeSlices(await convert(current, served.apiVersion), (object) =>
        pruned(object, schemaOf(served.apiVersion)),
      );
    },
  };
}
