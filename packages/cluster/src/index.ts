export { ClusterError, hasCode } from './cluster-error.ts';
export { writeComponentFolders } from './credentials/component-folders.ts';
export { type Identity, identities, type KeyPair } from './credentials/identities.ts';
export { renderKubeconfig } from './credentials/kubeconfig.ts';
export { Pki } from './credentials/pki.ts';
export { examine, type Finding } from './doctor.ts';
export { down } from './down.ts';
export {
  COMPONENT_KINDS,
  type ComponentFlags,
  type ComponentKind,
  type Mount,
  type OptionalComponent,
  requireConfig,
} from './folder/config.ts';
export { DataFolder, defaultFolderPath, shellWord } from './folder/data-folder.ts';
export { LocalCluster } from './local-cluster.ts';
export { type Ranges, rangesOf } from './network/ranges.ts';
export { addNode, removeNode, setNodePower } from './node-changes.ts';
export { CONTAINERD_SOCKET, writeContainerdConfig } from './nodes/containerd-config.ts';
export type { NodeOptions, UpOptions } from './options.ts';
export { type OrphanedVolume, pruneVolumes } from './orphaned-volumes.ts';
export { type ComponentStatus, status } from './status.ts';
export { inspectStorage, type StorageReport, storageProblems } from './storage-report.ts';
export { lastLogLines, logFile, loggedComponents } from './supervisor/logs.ts';
export { writePrivate } from './system/files.ts';
export { installationRoot } from './system/installation.ts';
export { findCniPlugins, findProgram, run } from './system/programs.ts';
export { userHome } from './system/sudo.ts';
export { up } from './up.ts';
export { userKubeconfig } from './users.ts';

// These load libraries that `up` does without, so they are fetched on first use.
export const imageLoader = () => import('./images/load.ts');
export const builtInImages = () => import('./images/built-in.ts');
export const snapshots = () => import('./snapshot/index.ts');
export const joining = () => import('./join/index.ts');
