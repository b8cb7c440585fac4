// Two runs can agree on a value by chance: on an address because both drew the first, on a generation because both took
// the same path. What the cluster hands out is therefore taken from an object before anything is learned from it.
import { type Cidr, cidrContains, isPlainObject, type KubeObject, parseIpv4 } from '@coracle/api';

const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?/g;
const UID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;
const ADDRESS = /\d{1,3}(\.\d{1,3}){3}/g;
const NODE = /simulated-\d+/g;

const BOOKKEEPING = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields'];
/** Fields that count the changes on the way, or that the cluster draws. */
const INCIDENTAL = ['deployment.kubernetes.io/revision', 'deprecated.daemonset.template.generation'];
const DRAWN = ['nodePort', 'healthCheckNodePort'];

/** Rebuilds a value from its leaves. A field that is empty says the same as one that is absent, and is left out. */
function mapLeaves(value: unknown, change: (leaf: unknown, key: string) => unknown, key = ''): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => mapLeaves(item, change) ?? null) : undefined;
  if (!isPlainObject(value)) return change(value, key) ?? undefined;
  const fields = Object.entries(value)
    .map(([name, field]) => [name, mapLeaves(field, change, name)])
    .filter(([, field]) => field !== undefined);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

/** What somebody has written into an object. */
export function contentOf(object: KubeObject, { withStatus }: { withStatus: boolean }): unknown {
  const metadata = Object.fromEntries(Object.entries(object.metadata).filter(([key]) => !BOOKKEEPING.includes(key)));
  const content = { ...object, metadata, ...(!withStatus && { status: undefined }) };
  return mapLeaves(content, (leaf, key) => (INCIDENTAL.includes(key) ? undefined : leaf));
}

export function withoutTimes(content: unknown): unknown {
  return mapLeaves(content, (leaf) => (typeof leaf === 'string' ? leaf.replace(TIME, '<time>') : leaf));
}

/** What should be the same in every run. `addresses` is the range of the cluster's pods and Services. */
export function essenceOf(object: KubeObject, options: { withStatus: boolean; addresses: Cidr }): unknown {
  const maskAddress = (text: string) => (cidrContains(options.addresses, parseIpv4(text) ?? -1) ? '<address>' : text);
  return mapLeaves(withoutTimes(contentOf(object, options)), (leaf, key) => {
    if (DRAWN.includes(key)) return '<port>';
    if (key === 'observedGeneration') return leaf === object.metadata.generation ? '<current>' : '<earlier>';
    if (typeof leaf !== 'string') return leaf;
    return leaf.replace(UID, '<uid>').replace(ADDRESS, maskAddress).replace(NODE, '<node>');
  });
}

/** Those that have a status. A definition's group may end in `.k8s.io` too, as that of the Gateway API does. */
const BUILT_IN_GROUP =
  /^([^.]*|(admissionregistration|apiextensions|apiregistration|certificates|(flowcontrol|internal)\.apiserver|networking|resource|storage)\.k8s\.io)$/;

/** The status of a Pod or a Deployment is the cluster's work. `resource` is as `deployments.apps`. */
export function isBuiltIn(resource: string): boolean {
  return BUILT_IN_GROUP.test(resource.replace(/^[^.]*\.?/, ''));
}
