import { existsSync } from 'node:fs';
import { ClusterError } from '../../system/cluster-error.ts';
import { listIfPresent } from '../../system/files.ts';
import { blankConfig, type ClusterConfig, type NodeConfig } from './config.ts';
import type { DataFolder } from './data-folder.ts';
import { readCertificate, readText } from './evidence.ts';
import { addressBlocks, rangesOf } from './ranges.ts';

/** The settings of a folder that has lost `cluster.json` and its spare, as far as its certificates tell them. */
export function rebuildConfig(folder: DataFolder): ClusterConfig {
  const serving = listIfPresent(folder.path('pki'))
    .filter((file) => /^apiserver(-[\d.]+)?\.crt$/.test(file))
    .map((file) => readCertificate(folder.path('pki', file)));
  const addressBlock = addressBlocks.find((block) => serving.some((cert) => cert?.checkIP(rangesOf(block).apiService)));
  // Several members of etcd know each other by ports that no other file names.
  if (!addressBlock || !existsSync(folder.path('etcd', 'etcd'))) {
    throw new ClusterError(
      `${folder.path('cluster.json')} is missing, and the other files do not tell what it held. Put it back from a backup, or from a snapshot, which is a tar file.`,
    );
  }
  const port = /server: https:\/\/127\.0\.0\.1:(\d+)/.exec(readText(folder.kubeconfig) ?? '')?.[1];
  return {
    ...blankConfig,
    initialized: true,
    addressBlock,
    ports: port ? { apiserver: Number(port) } : {},
    nodes: listIfPresent(folder.path('nodes')).flatMap((name) => certifiedNode(folder, name) ?? []),
    simulatedNodes: Number(listIfPresent(folder.path('simulated'))[0]) || 0,
  };
}

function certifiedNode(folder: DataFolder, name: string): NodeConfig | undefined {
  const names = readCertificate(folder.path('pki', 'nodes', name, 'server.crt'))?.subjectAltName;
  const host = /IP Address:[\d.]+\.(\d+)/.exec(names ?? '')?.[1];
  // The Node in the API has its labels and taints already.
  return host ? { name, host: Number(host), labels: [], taints: [], stopped: false } : undefined;
}
