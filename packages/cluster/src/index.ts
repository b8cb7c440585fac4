export { down } from './down/down.ts';
export { envtestAssets } from './envtest/assets.ts';
export { examine, type Finding } from './inspect/doctor.ts';
export { listClusters } from './inspect/list.ts';
export { type MachinePorts, machinePortsOf } from './inspect/machine-ports.ts';
export { type ComponentStatus, status } from './inspect/status.ts';
export { inspectStorage, type StorageReport, storageProblems } from './inspect/storage-report.ts';
export { addNode, removeNode, setNodePower } from './manage/nodes.ts';
export { type OrphanedVolume, pruneVolumes } from './manage/orphaned-volumes.ts';
export { userKubeconfig } from './manage/users.ts';
export { writeComponentFolders } from './parts/credentials/component-folders.ts';
export { type Identity, identities, type KeyPair } from './parts/credentials/identities.ts';
export { renderKubeconfig } from './parts/credentials/kubeconfig.ts';
export { Pki } from './parts/credentials/pki.ts';
export {
  COMPONENT_KINDS,
  type ComponentFlags,
  type ComponentKind,
  type Mount,
  NODE_NAME_PATTERN,
  type OptionalComponent,
  requireConfig,
} from './parts/folder/config.ts';
export { CLUSTER_FILE_NAMES, DataFolder, defaultFolderPath, shellWord } from './parts/folder/data-folder.ts';
export { CLUSTER_NAME_ADVICE, CLUSTER_NAME_PATTERN, DEFAULT_NAME, nameConflict } from './parts/folder/names.ts';
export { isAmongRootsFiles } from './parts/folder/owner.ts';
export { formatListener, isIngressPort, type PublishedPort, parsePublish } from './parts/folder/published-port.ts';
export { type Ranges, rangesOf } from './parts/folder/ranges.ts';
export { LocalCluster } from './parts/local-cluster.ts';
export { CONTAINERD_SOCKET, writeContainerdConfig } from './parts/nodes/containerd-config.ts';
export { lastLogLines, logFile, loggedComponents } from './parts/supervisor/logs.ts';
export { ClusterError, hasCode } from './system/cluster-error.ts';
export { listIfPresent, writePrivate } from './system/files.ts';
export { installationRoot } from './system/installation.ts';
export { findCniPlugins, findProgram, run } from './system/programs.ts';
export { setUpMachine } from './system/setup.ts';
export { giveToUser, makeUserFolder, userHome } from './system/sudo.ts';
export { LIMITS, type ListedNode, type NodeOptions, type UpOptions } from './up/options.ts';
export { up } from './up/up.ts';

// These load libraries that `up` does without, so they are fetched on first use.
export const imageLoader = () => import('./manage/load-image.ts');
export const loadedImages = () => import('./manage/images/index.ts');
export const builtInImages = () => import('./parts/images/built-in.ts');
export const portForwarder = () => import('./parts/publish/serve.ts');
export const snapshots = () => import('./snapshot/index.ts');
export const secretsInEtcd = () => import('./inspect/stored-secrets.ts');
export const joining = () => import('./join/index.ts');
