import {
  type CustomResourceDefinition,
  CustomResourceDefinitions,
  fieldError,
  setCondition,
  splitKey,
} from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { builtIn, column, nameColumn, specOf } from '@coracle/kinds';
import type { ServerContext } from '../../../core/request/context.ts';
import { claimedNames, claimsOfResource, statusWithNames } from './names.ts';

export const CLEANUP_FINALIZER = 'customresourcecleanup.apiextensions.k8s.io';
const MAX_ERRORS = 100;

export function storageVersionOf({ spec }: CustomResourceDefinition) {
  return spec.versions?.find((version) => version.storage);
}

export function acceptNames(definition: CustomResourceDefinition, { store, registry }: ServerContext): void {
  const builtInNames = new Set(
    registry
      .all()
      .filter((kind) => !kind.customSchema)
      .flatMap(({ resource }) => claimsOfResource(resource)),
  );
  definition.status = statusWithNames(definition, (claim) => {
    if (builtInNames.has(claim)) return true;
    const holder = store.claimant(claim);
    return holder !== undefined && splitKey(holder).name !== definition.metadata.name;
  });
}

/** The status is settled in the write itself, so a new kind is served by the time that its creation is answered. */
export function definitionKind(context: ServerContext): Kind {
  function settleStatus(definition: CustomResourceDefinition): void {
    const stored = [...(definition.status?.storedVersions ?? []), storageVersionOf(definition)?.name ?? []].flat();
    definition.status = { ...definition.status, storedVersions: [...new Set(stored)] };
    acceptNames(definition, context);
  }

  return builtIn(CustomResourceDefinitions, {
    defaults({ spec }) {
      spec.names.singular ??= spec.names.kind.toLowerCase();
      spec.names.listKind ??= spec.names.kind && `${spec.names.kind}List`;
      spec.conversion ??= { strategy: 'None' };
      const service = spec.conversion.webhook?.clientConfig?.service;
      if (service) service.port ??= 443;
    },
    prepareCreate: settleStatus,
    prepareUpdate: settleStatus,
    // The checks need the regular expression engine, which most clusters never load.
    validate: async (definition, old, write) =>
      (await import('./validation.ts')).validateDefinition(definition, old, write),
    claims: claimedNames,
    generationOf: specOf,
    updateNeedsVersion: true,
    deletion: {
      returnsObject: true,
      begin(definition) {
        definition.metadata.finalizers = [...new Set([...(definition.metadata.finalizers ?? []), CLEANUP_FINALIZER])];
        definition.status.conditions = setCondition(definition.status.conditions, {
          type: 'Terminating',
          status: 'True',
          reason: 'InstanceDeletionInProgress',
          message: 'CustomResource deletion is in progress',
        });
      },
    },
    columns: [nameColumn, column('Created At', ({ metadata }) => metadata.creationTimestamp)],
    subresources: { status: { type: 'part', unowned: ['metadata', 'spec'], validate: storedVersionErrors } },
  });
}

export function storedVersionErrors(definition: CustomResourceDefinition) {
  const { storedVersions = [] } = definition.status;
  const storage = storageVersionOf(definition)?.name;
  const names = new Set(definition.spec.versions?.map(({ name }) => name));
  let reported = 0;
  const errors = storedVersions.flatMap((name, index) =>
    names.has(name) || ++reported > MAX_ERRORS
      ? []
      : fieldError.invalid(
          `status.storedVersions[${index}]`,
          name,
          `missing from spec.versions; ${name} was previously a storage version, and must remain in spec.versions until its objects are migrated and it is removed from status.storedVersions`,
        ),
  );
  if (!storage || storedVersions.includes(storage)) return errors;
  return [
    ...errors,
    fieldError.invalid('status.storedVersions', storedVersions, `must have the storage version ${storage}`),
  ];
}
