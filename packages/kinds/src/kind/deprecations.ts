// Labels, annotations, volume sources and spellings that Kubernetes still takes, but warns of.
import { IpAddress, IpRange, ipFamily, isCidr, type NodeSelectorTerm, type ObjectMeta } from '@coracle/api';

const renamed = (since: string, successor: string) => `deprecated since v${since}; use "${successor}" instead`;

const NODE_LABELS = new Map([
  ['beta.kubernetes.io/arch', renamed('1.14', 'kubernetes.io/arch')],
  ['beta.kubernetes.io/os', renamed('1.14', 'kubernetes.io/os')],
  ['beta.kubernetes.io/instance-type', renamed('1.17', 'node.kubernetes.io/instance-type')],
  ['failure-domain.beta.kubernetes.io/region', renamed('1.17', 'topology.kubernetes.io/region')],
  ['failure-domain.beta.kubernetes.io/zone', renamed('1.17', 'topology.kubernetes.io/zone')],
  ['node-role.kubernetes.io/master', 'use "node-role.kubernetes.io/control-plane" instead'],
]);

/** `subject` opens the sentence, up to the advice. */
export function nodeLabelWarnings(key: string, subject: string): string[] {
  return NODE_LABELS.has(key) ? [`${subject} ${NODE_LABELS.get(key)}`] : [];
}

export function nodeTermWarnings({ matchExpressions = [] }: NodeSelectorTerm, path: string): string[] {
  return matchExpressions.flatMap(({ key }, index) =>
    nodeLabelWarnings(key, `${path}.matchExpressions[${index}].key: ${key} is`),
  );
}

const removed = (deprecated: string, gone: string) => `deprecated in v${deprecated}, non-functional in v${gone}+`;

const VOLUME_SOURCES = new Map([
  ['cephfs', removed('1.28', '1.31')],
  ['flocker', removed('1.22', '1.25')],
  ['gitRepo', 'deprecated in v1.11, and disabled by default in v1.33+'],
  ['glusterfs', removed('1.25', '1.26')],
  ['photonPersistentDisk', removed('1.11', '1.16')],
  ['quobyte', removed('1.22', '1.25')],
  ['rbd', removed('1.28', '1.31')],
  ['scaleIO', removed('1.16', '1.22')],
  ['storageos', removed('1.22', '1.25')],
]);

export function volumeSourceWarnings(sources: string[], path: string): string[] {
  return sources
    .filter((source) => VOLUME_SOURCES.has(source))
    .map((source) => `${path}.${source.replace('storageos', 'storageOS')}: ${VOLUME_SOURCES.get(source)}`);
}

export const STORAGE_CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

export function storageClassWarnings({ annotations = {} }: ObjectMeta): string[] {
  const advice = 'deprecated since v1.8; use "storageClassName" attribute instead';
  return STORAGE_CLASS_ANNOTATION in annotations
    ? [`metadata.annotations[${STORAGE_CLASS_ANNOTATION}]: ${advice}`]
    : [];
}

const SOON_INVALID = 'will be considered invalid in a future Kubernetes release';

/** Older fields take any spelling of an address, where newer ones take only the canonical one. */
export function addressWarnings(text: string | undefined, path: string): string[] {
  if (!text?.includes(':') || !ipFamily(text)) return [];
  const plain = new IpAddress(text).unmapped();
  if (plain.family === 'IPv4') return [`${path}: non-standard IP address "${text}" ${SOON_INVALID}: use "${plain}"`];
  if (String(plain) === text) return [];
  return [`${path}: IPv6 address "${text}" should be in RFC 5952 canonical format ("${plain}")`];
}

export function rangeWarnings(text: string, path: string): string[] {
  if (!isCidr(text)) return [];
  const range = new IpRange(text);
  const network = String(range.masked());
  if (network !== String(range)) {
    const single = `${range.address}/${range.address.bytes.length * 8}`;
    return [`${path}: CIDR value "${text}" is ambiguous in this context (should be "${network}" or "${single}"?)`];
  }
  if (network === text) return [];
  return [`${path}: IPv6 CIDR value "${text}" should be in RFC 5952 canonical format ("${network}")`];
}
