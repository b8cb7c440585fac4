// Volumes on other storage systems. Most have two types: one for a pod, and one for a PersistentVolume.
import type { Descriptions } from '../format.ts';

/** Both a pod's volume and a PersistentVolume have these. */
export const driverFields = {
  csi: 'Storage that a CSI driver provides.',
  nfs: 'A folder on an NFS server.',
  iscsi: 'A disk that is reached over iSCSI.',
  fc: 'A disk that is reached over Fibre Channel.',
  awsElasticBlockStore: 'Deprecated in favour of `csi`: an Amazon EBS disk.',
  azureDisk: 'Deprecated in favour of `csi`: an Azure disk.',
  azureFile: 'Deprecated in favour of `csi`: an Azure file share.',
  cinder: 'Deprecated in favour of `csi`: an OpenStack disk.',
  flexVolume: 'Deprecated in favour of `csi`: storage that a program on the node mounts.',
  gcePersistentDisk: 'Deprecated in favour of `csi`: a Google Compute Engine disk.',
  portworxVolume: 'Deprecated in favour of `csi`: a Portworx volume.',
  vsphereVolume: 'Deprecated in favour of `csi`: a vSphere disk.',
  cephfs: 'A Ceph file system. Kubernetes no longer has this driver.',
  flocker: 'A Flocker dataset. Kubernetes no longer has this driver.',
  glusterfs: 'A Gluster volume. Kubernetes no longer has this driver.',
  photonPersistentDisk: 'A Photon Controller disk. Kubernetes no longer has this driver.',
  quobyte: 'A Quobyte volume. Kubernetes no longer has this driver.',
  rbd: 'A Ceph block device. Kubernetes no longer has this driver.',
  scaleIO: 'A ScaleIO volume. Kubernetes no longer has this driver.',
  storageos: 'A StorageOS volume. Kubernetes no longer has this driver.',
};

const fsType = 'The file system on it, such as ext4 or xfs.';
const readOnly = 'If true, pods cannot write to it.';
const secretRef = 'The Secret with the credentials for the storage system.';
const partition = 'Which partition to mount, counted from 1. By default, the whole disk.';
const monitors = "The addresses of the Ceph cluster's monitors.";
const cephUser = 'Whom to log in to Ceph as. Default admin.';
const lun = "The disk's logical unit number at the target.";
const secretFor = (step: string) => `The Secret that the driver is given when it ${step}.`;

const csi = {
  driver: 'The name under which the driver is installed.',
  volumeAttributes: 'Settings that only the driver understands.',
  nodePublishSecretRef: secretFor('mounts the volume for a pod'),
  fsType,
  readOnly,
};

const azureFile = {
  _: 'Names a share in Azure Files.',
  secretName: "The Secret with the storage account's name and key.",
  shareName: 'Which share of that account to mount.',
  readOnly,
};

const cephfs = {
  _: 'Says how to reach a Ceph file system.',
  monitors,
  path: 'The folder in it to mount. Default /.',
  user: cephUser,
  secretFile: "The node's file with that user's key, if there is no `secretRef`.",
  secretRef,
  readOnly,
};

const cinder = { _: 'Names a disk in OpenStack Cinder.', volumeID: 'Its id in Cinder.', fsType, readOnly, secretRef };

const flex = {
  _: 'Hands the mounting to a program that is installed on the node.',
  driver: 'Which program, as VENDOR/DRIVER.',
  options: 'Settings to pass to it.',
  fsType,
  readOnly,
  secretRef,
};

const glusterfs = {
  _: 'Says how to reach a Gluster volume.',
  endpoints: 'The Endpoints object that lists the Gluster servers.',
  path: 'Which of their volumes to mount.',
  readOnly,
};

const iscsi = {
  _: 'Says how to reach an iSCSI disk.',
  targetPortal: "The target's address, with its port if that is not 3260.",
  portals: 'Further addresses of the same target.',
  iqn: "The target's qualified name.",
  lun,
  iscsiInterface: "Which of the node's iSCSI interfaces to use. By default, the one named default.",
  initiatorName: 'The name by which the node introduces itself, in place of its usual one.',
  chapAuthDiscovery: 'Log in with CHAP to discover targets.',
  chapAuthSession: 'Log in with CHAP to open a session.',
  fsType,
  readOnly,
  secretRef,
};

const rbd = {
  _: 'Says how to reach a Ceph block device.',
  monitors,
  image: 'Which image of the pool to mount.',
  pool: 'The pool that holds the image. Default rbd.',
  user: cephUser,
  keyring: "The node's file with that user's key, if there is no `secretRef`. Default /etc/ceph/keyring.",
  fsType,
  readOnly,
  secretRef,
};

const scaleIO = {
  _: 'Says how to reach a ScaleIO volume.',
  gateway: "Where ScaleIO's API is served.",
  sslEnabled: 'Speak TLS to that gateway.',
  system: 'Which ScaleIO system holds the volume.',
  protectionDomain: 'Which protection domain of that system holds it.',
  storagePool: 'Which pool of that domain holds it.',
  storageMode: 'ThinProvisioned (the default) or ThickProvisioned.',
  volumeName: 'What ScaleIO calls the volume.',
  fsType: 'The file system on it. Default xfs.',
  readOnly,
  secretRef,
};

const storageOS = {
  _: 'Names a volume in StorageOS.',
  volumeName: 'What StorageOS calls the volume.',
  volumeNamespace: "Its namespace in StorageOS. The default is named after the pod's.",
  fsType,
  readOnly,
  secretRef,
};

export const volumeDrivers: Descriptions = {
  CSIVolumeSource: { _: 'A volume that a CSI driver makes for one pod, and removes with it.', ...csi },
  CSIPersistentVolumeSource: {
    _: 'A lasting volume that a CSI driver looks after.',
    ...csi,
    volumeHandle: "The driver's own id for the volume.",
    controllerPublishSecretRef: secretFor('attaches the volume to a node'),
    nodeStageSecretRef: secretFor('prepares the volume on a node'),
    controllerExpandSecretRef: secretFor('enlarges the volume'),
    nodeExpandSecretRef: secretFor('enlarges the file system on a node'),
  },
  NFSVolumeSource: {
    _: 'Says how to reach an NFS export.',
    server: "The server's name or address.",
    path: 'The absolute path that it exports.',
    readOnly,
  },
  FCVolumeSource: {
    _: 'Names a Fibre Channel disk, either by `wwids` or by `targetWWNs` and `lun`.',
    targetWWNs: 'The worldwide names of the targets that have the disk.',
    lun,
    wwids: 'The worldwide ids of the disk itself.',
    fsType,
    readOnly,
  },
  AWSElasticBlockStoreVolumeSource: {
    _: "Names an EBS disk, which must be in the node's zone.",
    volumeID: 'Its id at AWS.',
    partition,
    fsType,
    readOnly,
  },
  AzureDiskVolumeSource: {
    _: 'Names a data disk in Azure.',
    diskName: 'What Azure calls the disk.',
    diskURI: 'Where Azure keeps the disk.',
    cachingMode: 'What the host caches: None, ReadOnly or ReadWrite (the default).',
    kind: 'Managed for a managed disk. Shared (the default) and Dedicated are blobs in a storage account.',
    fsType,
    readOnly,
  },
  GCEPersistentDiskVolumeSource: {
    _: "Names a Compute Engine disk, which must be in the node's zone.",
    pdName: 'What Compute Engine calls the disk.',
    partition,
    fsType,
    readOnly,
  },
  FlockerVolumeSource: {
    _: 'Names a Flocker dataset, in one of two ways.',
    datasetName: "The name in the dataset's metadata.",
    datasetUUID: "The dataset's unique id.",
  },
  PhotonPersistentDiskVolumeSource: { _: 'Names a disk in Photon Controller.', pdID: 'Its id there.', fsType },
  PortworxVolumeSource: { _: 'Names a volume in Portworx.', volumeID: 'Its id there.', fsType, readOnly },
  QuobyteVolumeSource: {
    _: 'Says how to reach a Quobyte volume.',
    registry: "Quobyte's registries, as HOST:PORT with commas between them.",
    volume: 'What Quobyte calls the volume.',
    tenant: 'The Quobyte tenant that it belongs to.',
    user: 'The user as whom files are accessed.',
    group: 'The group as which files are accessed.',
    readOnly,
  },
  VsphereVirtualDiskVolumeSource: {
    _: 'Names a virtual disk in vSphere.',
    volumePath: 'Where its VMDK file is.',
    storagePolicyName: 'Its storage policy, by name.',
    storagePolicyID: 'Its storage policy, by id.',
    fsType,
  },
  AzureFileVolumeSource: azureFile,
  AzureFilePersistentVolumeSource: {
    ...azureFile,
    secretNamespace: "Where that Secret is. By default, in the pod's namespace.",
  },
  CephFSVolumeSource: cephfs,
  CephFSPersistentVolumeSource: cephfs,
  CinderVolumeSource: cinder,
  CinderPersistentVolumeSource: cinder,
  FlexVolumeSource: flex,
  FlexPersistentVolumeSource: flex,
  GlusterfsVolumeSource: glusterfs,
  GlusterfsPersistentVolumeSource: {
    ...glusterfs,
    endpointsNamespace: "Where that object is. By default, in the claim's namespace.",
  },
  ISCSIVolumeSource: iscsi,
  ISCSIPersistentVolumeSource: iscsi,
  RBDVolumeSource: rbd,
  RBDPersistentVolumeSource: rbd,
  ScaleIOVolumeSource: scaleIO,
  ScaleIOPersistentVolumeSource: scaleIO,
  StorageOSVolumeSource: storageOS,
  StorageOSPersistentVolumeSource: storageOS,
};
