// A pod's volumes. Those that lie on another storage system are in volume-drivers.ts.
import type { Descriptions } from '../format.ts';
import { readingFrom } from './configuration.ts';
import { driverFields } from './volume-drivers.ts';

const defaultMode = 'The permissions of files that set none. Default 0644, which JSON must write as 420.';
const mode = "This file's permissions, in place of `defaultMode`. For 0400, JSON must write 256.";
const path = 'Where the file goes, relative to the volume. It may not contain "..".';
const items = 'Which keys become files, and at which paths. By default each key is a file of that name.';
const podFiles = 'The files to make, each from one fact about the pod.';
const secret = readingFrom('Secret');

export const volumes: Descriptions = {
  Volume: {
    _: 'Storage for the containers of a pod. Give one source; with none it is an `emptyDir`.',
    name: 'What `volumeMounts` call it. Unique within the pod, and a DNS label.',
    emptyDir: 'A scratch folder that lasts as long as the pod.',
    hostPath: 'A file or folder of the node.',
    configMap: 'The keys of a ConfigMap, as files.',
    secret: 'The keys of a Secret, as files.',
    downwardAPI: 'Facts about the pod, such as its labels, as files.',
    projected: 'Files from several sources in one folder.',
    persistentVolumeClaim: 'Storage that outlives the pod, by way of a claim.',
    ephemeral: 'A claim that is made for this pod, and deleted with it.',
    image: 'The files of an image, read-only.',
    gitRepo: 'Deprecated: a clone of a Git repository. Let an init container clone into an `emptyDir`.',
    ...driverFields,
  },
  EmptyDirVolumeSource: {
    _: 'It starts empty, survives restarts of containers, and is deleted with the pod.',
    medium: "Memory makes it a tmpfs, which counts toward memory limits. By default it is on the node's disk.",
    sizeLimit: 'The most that it may hold, such as 1Gi. On disk, a pod that passes this is evicted.',
  },
  HostPathVolumeSource: {
    _: 'Each node has its own files there, and access to them can give a pod power over the node.',
    path: 'The absolute path on the node.',
    type: 'What must be there, such as Directory, File or Socket. DirectoryOrCreate and FileOrCreate make it. By default nothing is checked.',
  },
  ConfigMapVolumeSource: {
    _: 'The files are read-only, and follow changes of the ConfigMap.',
    ...readingFrom('ConfigMap'),
    items,
    defaultMode,
  },
  SecretVolumeSource: {
    _: 'The files are read-only, are kept in memory, and follow changes of the Secret.',
    secretName: secret.name,
    optional: secret.optional,
    items,
    defaultMode,
  },
  KeyToPath: { _: 'Makes a file of one key.', key: 'The key whose value fills the file.', path, mode },
  DownwardAPIVolumeSource: {
    _: 'Unlike environment variables, these files follow changes of labels and annotations.',
    items: podFiles,
    defaultMode,
  },
  DownwardAPIVolumeFile: {
    _: 'A file that holds one fact about the pod. Give either `fieldRef` or `resourceFieldRef`.',
    path,
    fieldRef: "Fill it with the pod's name, namespace, uid, labels or annotations.",
    resourceFieldRef: "Fill it with a container's request or limit.",
    mode,
  },
  ProjectedVolumeSource: {
    _: 'A read-only folder that is put together from several sources.',
    sources: 'Where the files come from. Their paths should not clash.',
    defaultMode,
  },
  VolumeProjection: {
    _: 'One source of files. Give exactly one field.',
    configMap: 'Files from the keys of a ConfigMap.',
    secret: 'Files from the keys of a Secret.',
    downwardAPI: 'Files with facts about the pod.',
    serviceAccountToken: "A file with a token for the pod's ServiceAccount.",
    clusterTrustBundle: 'A file with the certificates of trusted authorities. It is behind a feature gate.',
    podCertificate: 'Alpha. Files with a private key, and a certificate that is issued to the pod.',
  },
  ConfigMapProjection: { _: "A ConfigMap's share of a projected volume.", ...readingFrom('ConfigMap'), items },
  SecretProjection: { _: "A Secret's share of a projected volume.", ...secret, items },
  DownwardAPIProjection: { _: "The pod's own share of a projected volume.", items: podFiles },
  ServiceAccountTokenProjection: {
    _: 'A token that works only while the pod exists. It is replaced before it expires, so read the file again.',
    audience: 'Whom the token is meant for. By default, the API server.',
    expirationSeconds: 'How long each token should last. Default 3600, and at least 600.',
    path,
  },
  ClusterTrustBundleProjection: {
    _: 'Joins ClusterTrustBundles into one PEM file. Choose them by `name`, or by signer and labels.',
    name: 'The one bundle to take.',
    signerName: 'Take bundles of this signer.',
    labelSelector: "Which of the signer's bundles to take. Without it, none; if empty, all.",
    optional: 'If true, the pod starts even though no bundle is found.',
    path,
  },
  PodCertificateProjection: {
    _: 'The node makes a key, has it certified, and renews both in time.',
    signerName: 'Which signer to ask for the certificate.',
    keyType: 'The sort of key to make, such as ED25519, ECDSAP256 or RSA4096.',
    maxExpirationSeconds: 'The longest that the certificate may last. Default 86400.',
    credentialBundlePath: 'A file for the key and the chain together, so that they always match when read.',
    keyPath: 'A file for the key alone.',
    certificateChainPath: 'A file for the chain alone.',
  },
  PersistentVolumeClaimVolumeSource: {
    _: 'Mounts whichever PersistentVolume a claim is bound to.',
    claimName: "Which PersistentVolumeClaim, in the pod's namespace.",
    readOnly: 'If true, every mount of it is read-only.',
  },
  EphemeralVolumeSource: {
    _: 'Scratch space from a StorageClass.',
    volumeClaimTemplate: 'What the claim is made from. It is named POD-VOLUME.',
  },
  PersistentVolumeClaimTemplate: {
    _: 'A pattern for a PersistentVolumeClaim.',
    metadata: 'The labels and annotations that the claim gets.',
    spec: 'The `spec` that the claim gets.',
  },
  ImageVolumeSource: {
    _: 'An image or other OCI artifact that is mounted, and not run.',
    reference: "Which image, written as for a container's `image`.",
    pullPolicy: "Always, IfNotPresent or Never, with the same default as a container's `imagePullPolicy`.",
  },
  GitRepoVolumeSource: {
    _: 'A folder into which the node clones a repository.',
    repository: 'The URL to clone.',
    revision: 'The commit to check out.',
    directory: 'The subfolder to clone into, or "." for the volume itself.',
  },
};
