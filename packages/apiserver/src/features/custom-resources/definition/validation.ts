import {
  type CustomResourceConversion,
  type CustomResourceDefinition,
  type CustomResourceDefinitionNames,
  type CustomResourceDefinitionVersion,
  equalJson,
  type FieldError,
  fieldError,
  isConditionTrue,
} from '@coracle/api';
import { checkClientConfig, dns1035Label, dnsSubdomain, type Field, newFaultsOf, nonNegative } from '@coracle/kinds';
import { TooCostly } from '../../../core/jobs/job.ts';
import { type Caller, runJob } from '../../../core/jobs/run.ts';
import { simplePathKeys } from '../schema/json-path.ts';
import { type Schema, schemaAt } from '../schema/walk.ts';
import { caBundleFaults } from './ca-bundle.ts';
import { storedVersionErrors } from './kind.ts';
import { schemaCheck } from './schemas.ts';

const APPROVAL = 'api-approved.kubernetes.io';
/** Each is a claim, and one transaction holds only so many. */
const MAX_SHORT_NAMES = 16;
const MAX_SELECTABLE_FIELDS = 8;
/** Each has an APIService, and a place in every client's discovery. */
const MAX_VERSIONS = 100;

export async function validateDefinition(
  definition: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  caller: Caller,
): Promise<FieldError[]> {
  const faults = newFaultsOf(definition, old, (root) => checkDefinition(root, old));
  const inSchemas = await runJob(schemaCheck, schemasOf(definition), old ? schemasOf(old) : [], caller).catch(
    (error) => {
      if (!(error instanceof TooCostly)) throw error;
      return [fieldError.forbidden('spec.versions', `checking the schemas ${error.message}: simplify them`)];
    },
  );
  return [...atOlderPaths(faults, definition), ...storedVersionErrors(definition), ...inSchemas];
}

/** Kubernetes names what all versions share, the schema too, by its place in an older form of the API. */
function atOlderPaths(faults: FieldError[], { spec: { versions = [] } }: CustomResourceDefinition): FieldError[] {
  const shareable = ['additionalPrinterColumns', 'subresources', 'selectableFields'] as const;
  const shared = shareable.filter((key) => versions.every((version) => equalJson(version[key], versions[0]?.[key])));
  return faults.map((fault) =>
    shared.some((key) => fault.field.includes(`].${key}`))
      ? { ...fault, field: fault.field.replace(/\.versions\[\d+\]/, '') }
      : fault,
  );
}

function schemasOf({ spec }: CustomResourceDefinition): (Schema | null)[] {
  return (spec.versions ?? []).map((version) => version.schema?.openAPIV3Schema ?? null);
}

function checkDefinition(root: Field<CustomResourceDefinition>, old: CustomResourceDefinition | undefined): void {
  const spec = root.at('spec');
  const group = spec.at('group').required().is(dnsSubdomain);
  const name = root.at('metadata').at('name');
  if (name.value !== `${spec.value?.names.plural}.${group.value}`)
    name.invalid('must be spec.names.plural+"."+spec.group');
  if (group.isSet && !group.value?.includes('.')) group.invalid('should be a domain with at least one dot');
  if (/(^|\.)(k8s|kubernetes)\.io$/.test(group.value ?? '') && !root.value?.metadata.annotations?.[APPROVAL]) {
    const annotation = root.at('metadata').at('annotations').child(`[${APPROVAL}]`);
    annotation.missing(`protected groups must have approval annotation "${APPROVAL}"`);
  }
  spec.at('scope').required().oneOf(['Cluster', 'Namespaced']);
  if (spec.value?.preserveUnknownFields) {
    spec
      .at('preserveUnknownFields')
      .invalid(
        'cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead',
      );
  }
  if (old && isConditionTrue(old.status.conditions, 'Established')) {
    spec.at('scope').unchanged(old.spec.scope);
    spec.at('names').at('kind').unchanged(old.spec.names.kind);
    const bundle = spec.at('conversion').child('webhookClientConfig').child('caBundle');
    if (caBundleFaults(old.spec).length === 0)
      for (const fault of caBundleFaults(spec.value ?? old.spec)) bundle.invalid(fault);
  }
  checkNames(spec.at('names'));
  checkVersions(spec.at('versions').atMostItems(Math.max(MAX_VERSIONS, old?.spec.versions?.length ?? 0)));
  checkConversion(spec.at('conversion'));
}

function checkNames(names: Field<CustomResourceDefinitionNames>): void {
  const mixedCase = (kind: string) => dns1035Label(kind.toLowerCase());
  names.at('plural').required().is(dns1035Label);
  names.at('singular').is(dns1035Label);
  const kind = names.at('kind').required().is(mixedCase);
  const listKind = names.at('listKind').is(mixedCase);
  if (kind.isSet && kind.value === listKind.value) listKind.invalid('kind and listKind may not be the same');
  const aliases = [...names.at('shortNames').atMostItems(MAX_SHORT_NAMES).items(), ...names.at('categories').items()];
  for (const alias of aliases) alias.mustBe(dns1035Label);
}

function checkVersions(versions: Field<CustomResourceDefinitionVersion[]>): void {
  const names = versions.holding(versions.value?.map(({ name }) => name));
  if (versions.value?.filter(({ storage }) => storage).length !== 1) {
    names.invalid('must have exactly one version marked as storage version');
  }
  if (new Set(names.value).size !== names.length) names.invalid('must contain unique version names');
  for (const version of versions.items()) {
    version.at('name').mustBe(dns1035Label);
    version.at('schema').at('openAPIV3Schema').required('schemas are required');
    const warning = version.at('deprecationWarning');
    if (warning.isSet && !version.value?.deprecated) warning.invalid('can only be set for deprecated versions');
    if (!/^\P{Cc}{0,256}$/u.test(warning.value ?? '')) warning.invalid('must be at most 256 printable characters');
    checkColumns(version);
    checkScale(version);
    checkSelectableFields(version);
  }
}

function checkColumns(version: Field<CustomResourceDefinitionVersion>): void {
  for (const column of version.at('additionalPrinterColumns').items()) {
    column.at('name').required();
    column.at('type').required().oneOf(['boolean', 'date', 'integer', 'number', 'string']);
    column.at('format').oneOf(['byte', 'date', 'date-time', 'double', 'float', 'int32', 'int64', 'password']);
    column.at('priority').is(nonNegative);
    column
      .at('jsonPath')
      .required()
      .is((path) => (path.startsWith('.') ? [] : ['must be a simple json path starting with .']));
  }
}

function checkScale(version: Field<CustomResourceDefinitionVersion>): void {
  const scale = version.at('subresources').at('scale');
  if (!scale.isSet) return;
  const under =
    (...tops: string[]) =>
    (path: string) => {
      const [top = '', ...rest] = simplePathKeys(path) ?? [];
      const fits = tops.includes(top) && rest.length > 0 && !rest.includes('__proto__');
      return fits ? [] : [`should be a json path under .${tops.join(' or .')}`];
    };
  scale.at('specReplicasPath').required().is(under('spec'));
  scale.at('statusReplicasPath').required().is(under('status'));
  scale.at('labelSelectorPath').ifSet((path) => path.is(under('spec', 'status')));
}

function checkSelectableFields(version: Field<CustomResourceDefinitionVersion>): void {
  const seen = new Set<string>();
  for (const field of version.at('selectableFields').atMostItems(MAX_SELECTABLE_FIELDS).items()) {
    const path = field.at('jsonPath').required().uniqueIn(seen);
    const keys = simplePathKeys(path.value ?? '');
    const target = keys && schemaAt(version.value?.schema?.openAPIV3Schema ?? {}, keys);
    if (keys?.[0] === 'metadata') path.invalid('must not point to fields in metadata');
    else if (!target) path.invalid('is an invalid path: does not refer to a valid field');
    else if (!['string', 'boolean', 'integer'].includes(target.type ?? '')) {
      path.invalid('must point to a field of type string, boolean or integer');
    }
  }
}

function checkConversion(conversion: Field<CustomResourceConversion>): void {
  const webhook = conversion.at('webhook');
  if (conversion.at('strategy').mustBeOneOf(['None', 'Webhook']).value !== 'Webhook') {
    webhook.absent('should not be set when strategy is not set to Webhook');
    return;
  }
  const reviewVersions = webhook.at('conversionReviewVersions').required();
  reviewVersions.is((versions) =>
    versions.includes('v1') || versions.includes('v1beta1') ? [] : ['must include at least one of v1, v1beta1'],
  );
  checkClientConfig(webhook.at('clientConfig'));
}
