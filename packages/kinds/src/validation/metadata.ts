import {
  type FieldError,
  type KubeObject,
  type ObjectMeta,
  type OwnerReference,
  type Resource,
  splitApiVersion,
} from '@coracle/api';
import { type Field, faultsOf } from './field.ts';
import { dns1035Label, dnsLabel, dnsSubdomain, type Format, pathSegment, qualifiedName } from './formats.ts';
import { checkLabels } from './selectors.ts';

/** What of a kind bears on its objects' metadata. */
interface MetadataRules {
  readonly resource: Resource;
  readonly customSchema?: object;
  validateName?(name: string): string[];
}

const MAX_ANNOTATION_BYTES = 256 * 1024;
const GROUPS_WITH_ANY_FINALIZER = [
  'admissionregistration.k8s.io',
  'apiextensions.k8s.io',
  'apiregistration.k8s.io',
  'coordination.k8s.io',
  'node.k8s.io',
  'policy',
];
const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

/** The rules that hold for every stored kind, custom ones included. */
export function validateMetadata(kind: MetadataRules, object: KubeObject, old?: KubeObject): FieldError[] {
  return faultsOf(object, (root) => {
    const metadata = root.at('metadata');
    checkIdentity(metadata, kind.validateName ?? dnsSubdomain);
    if (kind.resource.namespaced) metadata.at('namespace').required().is(dnsLabel);
    checkLabels(metadata.at('labels'));
    checkAnnotations(metadata.at('annotations'));
    checkOwners(metadata.at('ownerReferences'));
    checkFinalizers(metadata.at('finalizers'));
    if (demandsQualifiedFinalizers(kind)) metadata.at('finalizers').items().forEach(checkFinalizerDomain);
    if (old) checkUpdate(metadata, old.metadata);
  });
}

/** The rules for an object inside another, which has no path of its own and so may have any name or none. */
export function checkEmbedded(resource: Field<KubeObject>): void {
  resource
    .at('apiVersion')
    .is((text) => (text.split('/').length > 2 ? [`unexpected GroupVersion string: ${text}`] : []));
  resource.at('kind').is((kind) => (kind ? dns1035Label(kind.toLowerCase()) : []));
  for (const key of ['apiVersion', 'kind'] as const) {
    if (resource.value?.[key] === '') resource.at(key).invalid('must not be empty');
  }
  const metadata = resource.at('metadata');
  metadata.at('name').is(pathSegment);
  checkLabels(metadata.at('labels'));
  checkAnnotations(metadata.at('annotations'));
}

/** Keeps the first of several equal owners. Returns the warning for that, if there is need of one. */
export function dropRepeatedOwners(metadata: ObjectMeta, isAdmitted: boolean): string | undefined {
  const owners = metadata.ownerReferences;
  if (!owners || owners.length < 2) return undefined;
  const distinct = new Map(owners.map((owner) => [JSON.stringify(owner), owner]));
  if (distinct.size === owners.length) return undefined;
  const seen = new Set<string>();
  const repeated = owners.filter((owner) => seen.size === seen.add(JSON.stringify(owner)).size).map(({ uid }) => uid);
  metadata.ownerReferences = [...distinct.values()];
  const when = isAdmitted ? ' after mutating admission happens' : '';
  return `.metadata.ownerReferences contains duplicate entries${when}; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: ${repeated.join(', ')}`;
}

/** For a custom resource, which may have finalizers without a domain. */
export function finalizerWarnings({ metadata }: KubeObject, old: KubeObject | undefined): string[] {
  const had = new Set(old?.metadata.finalizers);
  return (metadata.finalizers ?? [])
    .filter((name) => !had.has(name))
    .flatMap((name) => {
      const path = name.includes('.') ? ' including a path (/)' : '';
      const advice = `prefer a domain-qualified finalizer name${path} to avoid accidental conflicts with other finalizer writers`;
      return name.includes('/') || STANDARD_FINALIZERS.includes(name)
        ? []
        : `metadata.finalizers: ${JSON.stringify(name)}: ${advice}`;
    });
}

function checkIdentity(metadata: Field<ObjectMeta>, nameFormat: Format): void {
  // A prefix may end in a dash, since more will follow it.
  metadata.at('generateName').is((prefix) => nameFormat(prefix.replace(/.-$/, 'a')));
  metadata.at('name').required('name or generateName is required').is(nameFormat);
}

export function checkAnnotations(annotations: Field<Record<string, string>>): void {
  let bytes = 0;
  for (const [key, value] of Object.entries(annotations.value ?? {})) {
    annotations.holding(key).mustBe((name) => qualifiedName(name.toLowerCase()));
    bytes += Buffer.byteLength(key) + Buffer.byteLength(value);
  }
  if (bytes > MAX_ANNOTATION_BYTES) annotations.tooLong(MAX_ANNOTATION_BYTES);
}

function checkOwners(owners: Field<OwnerReference[]>): void {
  for (const owner of owners.value ?? []) {
    const field = owners.holding(owner);
    if (!/^([^/]*\/)?[^/]+$/.test(owner.apiVersion ?? '')) field.at('apiVersion').invalid('version must not be empty');
    for (const key of ['kind', 'name', 'uid'] as const) if (!owner[key]) field.at(key).invalid('must not be empty');
    if (owner.apiVersion === 'v1' && owner.kind === 'Event') {
      field.invalid('/v1, Kind=Event is disallowed from being an owner');
    }
  }
  const [first, second] = (owners.value ?? []).filter((owner) => owner.controller);
  if (first && second) {
    const both = `${first.kind}/${first.name} and ${second.kind}/${second.name}`;
    owners.invalid(`Only one reference can have Controller set to true. Found "true" in references for ${both}`);
  }
}

function checkFinalizers(finalizers: Field<string[]>): void {
  const names = finalizers.value ?? [];
  for (const name of names) finalizers.holding(name).mustBe(qualifiedName);
  if (names.includes('orphan') && names.includes('foregroundDeletion')) {
    finalizers.invalid('finalizer orphan and foregroundDeletion cannot be both set');
  }
}

/** Operators commonly put bare finalizers on their custom resources, which Kubernetes lets pass. */
function demandsQualifiedFinalizers({ customSchema, resource }: MetadataRules): boolean {
  return (
    !customSchema &&
    !(resource.kind === 'Event' && resource.apiVersion === 'v1') &&
    !GROUPS_WITH_ANY_FINALIZER.includes(splitApiVersion(resource.apiVersion).group)
  );
}

export function checkFinalizerDomain(finalizer: Field<string>): void {
  const name = finalizer.value ?? '';
  if (!name.includes('/') && !STANDARD_FINALIZERS.includes(name)) {
    finalizer.invalid('name is neither a standard finalizer name nor is it fully qualified');
  }
}

function checkUpdate(metadata: Field<ObjectMeta>, old: ObjectMeta): void {
  metadata.at('uid').unchanged(old.uid);
  metadata.at('deletionTimestamp').unchanged(old.deletionTimestamp);
  metadata.at('deletionGracePeriodSeconds').unchanged(old.deletionGracePeriodSeconds);
  if (!old.deletionTimestamp) return;
  const finalizers = metadata.at('finalizers');
  const kept = new Set(old.finalizers);
  const added = [...new Set(finalizers.value)]
    .filter((name) => !kept.has(name))
    .sort()
    .map((name) => JSON.stringify(name));
  if (added.length > 0) {
    finalizers.forbidden(
      `no new finalizers can be added if the object is being deleted, found new finalizers []string{${added.join(', ')}}`,
    );
  }
}
