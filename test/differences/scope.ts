// Which fields the sequences edit.
import type { KubeObject } from '@coracle/api';
import type { Scope } from './edits.ts';

const EDITED_METADATA = /^(labels|annotations|finalizers|ownerReferences)$/;

/** Of the fields with these names, none is edited or added, however deep it lies. */
const LEFT_OUT = [
  // Coracle only stores these, and checks no more than their schema.
  'awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume flocker gcePersistentDisk gitRepo glusterfs',
  'iscsi nfs photonPersistentDisk portworxVolume quobyte rbd scaleIO storageos vsphereVolume',
  // They would reach other subjects, through caches of upstream's that lag.
  'globalDefault',
  // Each server carries it to v2 in an annotation of its own.
  'currentCPUUtilizationPercentage',
  // Upstream stores odd values of these, and then cannot update the object.
  'swap deprecated.daemonset.template.generation',
  // An expression is compared by the tests of CEL.
  'expression messageExpression valueExpression matchConditions variables auditAnnotations validations',
].flatMap((line) => line.split(' '));

const STATUS_LEFT_OUT = [
  // Coracle writes it itself.
  'ValidatingAdmissionPolicy',
  // Upstream lets any update overwrite it.
  'ServiceCIDR',
  // Upstream forgets all of the object's managers over a condition without a type.
  'PriorityLevelConfiguration',
];

export function scopeFor({ kind, metadata }: KubeObject): Scope {
  return (path) => {
    const [name, parent] = [String(path.at(-1)), path.at(-2)];
    if (path.length === 1 && (name === 'apiVersion' || name === 'kind')) return false;
    if (parent === 'metadata')
      return EDITED_METADATA.test(name) && (path.length === 2 || /^(labels|annotations)$/.test(name));
    // Upstream checks several claim templates in the order of a Go map.
    if (parent === 'volumeClaimTemplates') return name === '0';
    if (name === 'status' && path.length === 1) return !STATUS_LEFT_OUT.includes(kind);
    // Upstream stores it for an ExternalName Service, and then shows it in only some answers.
    if (metadata.name === 'alias' && name === 'internalTrafficPolicy') return false;
    return !LEFT_OUT.includes(name);
  };
}
