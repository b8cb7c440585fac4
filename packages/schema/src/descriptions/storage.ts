import type { Descriptions } from './format.ts';
import { specAndStatus } from './recurring.ts';

export const storage: Descriptions = {
  StorageClass: {
    _: 'A sort of storage that claims can ask for. Its provisioner makes a PersistentVolume for each of them.',
    provisioner: 'Who makes the volumes, such as a CSI driver. It cannot be changed.',
    parameters: 'Settings that only the provisioner understands. They cannot be changed.',
    reclaimPolicy: 'What becomes of a volume once its claim is deleted: Delete (the default) or Retain.',
    mountOptions: 'The mount options that each of its volumes gets.',
    allowVolumeExpansion: 'Whether a bound claim may raise its size.',
    volumeBindingMode:
      'Immediate (the default) finds a volume at once. WaitForFirstConsumer waits for a pod, so that the volume suits its node.',
    allowedTopologies: 'The zones or nodes in which volumes may be made. By default, any.',
  },
  VolumeAttributesClass: {
    _: 'Settings for CSI volumes, such as their speed, that a claim can switch between while it is in use.',
    driverName: 'The CSI driver that understands the settings.',
    parameters: 'The settings. They cannot be changed: make another class, and point the claim to it.',
  },

  CSIDriver: {
    _: 'Tells the cluster how to deal with the CSI driver of this name.',
    spec: 'What the driver needs and offers.',
  },
  CSIDriverSpec: {
    _: 'The steps and facts that a driver wants.',
    attachRequired: 'Whether a volume must be attached to the node before it is mounted. Default true.',
    podInfoOnMount: "Whether the driver is told the pod's name, namespace and uid at a mount. Default false.",
    volumeLifecycleModes:
      'How it can be used: Persistent (the default) through claims, or Ephemeral directly in a pod.',
    storageCapacity: 'Whether the scheduler should check its CSIStorageCapacity objects for room.',
    fsGroupPolicy:
      "When a pod's `fsGroup` is applied: File always, None never, or ReadWriteOnceWithFSType (the default).",
    tokenRequests: "Tokens of the pod's ServiceAccount that the driver gets at a mount.",
    requiresRepublish: 'Whether the mount call is repeated now and then, so that the driver can refresh the contents.',
    seLinuxMount: 'Whether its volumes can take their SELinux label as a mount option.',
    nodeAllocatableUpdatePeriodSeconds: 'How often to ask it again how many volumes a node can have. At least 10.',
  },
  TokenRequest: {
    _: 'A token that a driver wants.',
    audience: 'Whom the token is meant for. If empty, the API server.',
    expirationSeconds: 'How long it should last. Default 3600.',
  },
  CSINode: { _: 'Lists the CSI drivers on the node of the same name.', spec: 'What the node has registered.' },
  CSINodeSpec: { _: "A node's drivers.", drivers: 'One entry for each driver that runs there.' },
  CSINodeDriver: {
    _: 'One driver on one node.',
    name: 'The name under which the driver is installed.',
    nodeID: 'What the storage system calls this node.',
    topologyKeys: 'The node labels by which the driver tells where a volume can be reached.',
    allocatable: 'How many of its volumes the node can take.',
  },
  VolumeNodeResources: {
    _: 'A limit on the volumes of one driver on one node.',
    count: 'How many can be in use at once. Unset means no limit.',
  },
  CSIStorageCapacity: {
    _: "A CSI driver's report of how much room a StorageClass has in one part of the cluster. The scheduler reads it.",
    storageClassName: 'The StorageClass that the report is about.',
    nodeTopology: 'The nodes that can reach this storage, by their labels.',
    capacity: 'How much room is left in all.',
    maximumVolumeSize: 'The largest single volume that could be made.',
  },
  VolumeAttachment: {
    _: 'Has a CSI driver keep a volume attached to one node. Deleting it has the volume detached.',
    ...specAndStatus,
  },
  VolumeAttachmentSpec: {
    _: 'What to attach, and where.',
    attacher: 'The CSI driver that is to do it.',
    source: 'The volume to attach.',
    nodeName: 'The node to attach it to.',
  },
  VolumeAttachmentSource: {
    _: 'A volume, in one of two forms.',
    persistentVolumeName: 'The PersistentVolume that is meant.',
    inlineVolumeSpec: 'The volume written out, where a pod names an older sort of disk that a CSI driver now serves.',
  },
  VolumeAttachmentStatus: {
    _: 'What the driver reports.',
    attached: 'True once the node can mount the volume.',
    attachmentMetadata: 'What the driver will need for mounting, such as the path of the device.',
    attachError: 'Why the last attempt to attach failed.',
    detachError: 'Why the last attempt to detach failed.',
  },
  VolumeError: {
    _: 'A failure that a driver reported.',
    time: 'When it happened.',
    message: 'What went wrong, in words for people.',
    errorCode: "The gRPC status of the driver's answer.",
  },
};
