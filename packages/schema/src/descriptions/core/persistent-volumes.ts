import type { Descriptions } from '../format.ts';
import { conditionOf, conditions, specAndStatus } from '../recurring.ts';
import { driverFields } from './volume-drivers.ts';

const ACCESS_MODES =
  'ReadWriteOnce by one node, ReadWriteOncePod by one pod, or ReadOnlyMany or ReadWriteMany by many nodes';
const volumeMode = 'Filesystem (the default) for a folder, or Block for a raw device.';

export const persistentVolumes: Descriptions = {
  PersistentVolume: {
    _: 'A piece of storage that outlives pods. An administrator or a provisioner makes it, and one claim binds it.',
    ...specAndStatus,
  },
  PersistentVolumeSpec: {
    _: 'Where the storage is, and which claims it suits. Give exactly one source.',
    capacity: 'Its size, such as storage: 10Gi. It suits claims that ask for no more.',
    accessModes: `How it can be mounted: ${ACCESS_MODES}.`,
    claimRef: 'The claim that it is bound to. Set it beforehand to reserve the volume for that claim.',
    persistentVolumeReclaimPolicy:
      'Once its claim is deleted: Retain (the default) keeps the data, and Delete removes volume and data. Recycle is deprecated.',
    storageClassName: 'Only claims for this class can bind it. If empty, only claims for no class.',
    mountOptions: 'Passed to mount unchecked, such as noatime.',
    volumeMode,
    nodeAffinity: 'From which nodes it can be reached. Pods that use it are scheduled there.',
    volumeAttributesClassName: 'The VolumeAttributesClass whose settings it has.',
    local: 'A disk or folder on one node. It needs `nodeAffinity`.',
    hostPath: 'A path on whichever node the pod lands on.',
    ...driverFields,
  },
  LocalVolumeSource: {
    _: 'Storage that is part of a node, and is lost with it.',
    path: 'The folder or block device on that node.',
    fsType: 'For a block device: which file system is on it.',
  },
  VolumeNodeAffinity: { _: 'Ties a volume to certain nodes.', required: 'The nodes that can mount it.' },
  PersistentVolumeStatus: {
    _: 'Whether a volume is in use.',
    phase:
      'Pending at first, then Available, Bound, and Released once its claim is gone. Failed if reclaiming went wrong.',
    reason: 'One CamelCase word for what went wrong.',
    message: 'Why it is in this phase, in words for people.',
    lastPhaseTransitionTime: 'When `phase` last changed.',
  },

  PersistentVolumeClaim: {
    _: 'Asks for storage that outlives pods. It is bound to a fitting PersistentVolume, and pods mount it by name.',
    ...specAndStatus,
  },
  PersistentVolumeClaimSpec: {
    _: 'How much storage is needed, and of what sort.',
    accessModes: `How it must be mountable: ${ACCESS_MODES}.`,
    resources: 'The size that is needed. It can be raised later if the StorageClass allows expansion.',
    volumeName: 'The PersistentVolume that it is bound to. Set it beforehand to ask for that one.',
    selector: 'Bind only an existing volume that has these labels.',
    storageClassName:
      'The StorageClass to get the volume from. Left out, it is the default class; "" asks for no class.',
    volumeMode,
    dataSource: 'A VolumeSnapshot or another claim whose data the new volume starts with.',
    dataSourceRef: 'Like `dataSource`, but it can name any kind for which a populator is installed.',
    volumeAttributesClassName: 'The VolumeAttributesClass to apply. Unlike the StorageClass, it can be changed later.',
  },
  VolumeResourceRequirements: {
    _: 'Bounds on the size of a volume.',
    requests: 'The least that will do, such as storage: 1Gi.',
    limits: 'The most that is wanted. It plays no part in binding.',
  },
  PersistentVolumeClaimStatus: {
    _: 'Whether a claim has a volume, and what that volume offers.',
    phase: 'Pending until it has a volume, then Bound. Lost if that volume has disappeared.',
    accessModes: 'How the bound volume can be mounted.',
    capacity: 'The size of the bound volume, which may be more than was asked for.',
    conditions,
    allocatedResources: 'The size that an expansion is working toward.',
    allocatedResourceStatuses: 'How far an expansion has got. Empty when none is under way.',
    currentVolumeAttributesClassName: 'The VolumeAttributesClass that is in force.',
    modifyVolumeStatus: 'How far a change of that class has got. Absent when none is under way.',
  },
  PersistentVolumeClaimCondition: {
    ...conditionOf('a claim', 'Such as Resizing or FileSystemResizePending.'),
    lastProbeTime: 'When it was last checked.',
  },
  ModifyVolumeStatus: {
    _: 'The progress of a change to another VolumeAttributesClass.',
    targetVolumeAttributesClassName: 'The class that is being applied.',
    status: 'Pending, InProgress, or Infeasible if the driver has refused.',
  },
  TopologySelectorTerm: {
    _: 'Picks a part of the cluster, such as a zone, by the labels of its nodes.',
    matchLabelExpressions: 'Tests that a node must all pass.',
  },
  TopologySelectorLabelRequirement: {
    _: 'A test of one label of a node.',
    key: 'The label to look at, such as topology.kubernetes.io/zone.',
    values: 'The label must have one of these.',
  },
};
