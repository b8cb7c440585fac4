// A new state is put together in `restore/staged`, beside the present one.
import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { etcdMembership } from '../../parts/control-plane.ts';
import type { ClusterConfig } from '../../parts/folder/config.ts';
import type { DataFolder } from '../../parts/folder/data-folder.ts';
import { type LocalCluster, replicaNames } from '../../parts/local-cluster.ts';
import { toFlags } from '../../parts/supervisor/component.ts';
import { pickPort } from '../../system/ports.ts';
import { findProgram, installCommand, run, snapshotPrograms } from '../../system/programs.ts';
import { isOlder, versionOf } from '../../system/versions.ts';

/** etcd 3.5 brought etcdutl, and 3.6 took this command from etcdctl. */
function restoringProgram(): string {
  if (findProgram('etcdutl') && !isOlder(versionOf('etcd') ?? '3.5', '3.5')) return 'etcdutl';
  return isOlder(versionOf('etcdctl') ?? '3.5', '3.6') ? 'etcdctl' : 'etcdutl';
}

/** If the program that restores a database is missing, its name and how to get it. */
export function missingRestorer(): string | undefined {
  const program = restoringProgram();
  if (findProgram(program)) return undefined;
  if (program === 'etcdctl') return `etcdctl. Run: ${installCommand(snapshotPrograms)}`;
  return "etcdutl. Copy it from etcd's release to a folder on PATH.";
}

/** Makes a new folder for each member, from one of etcd's databases. */
export async function stageEtcd(cluster: LocalCluster, staged: string, database: string, more: string[] = []) {
  for (const member of replicaNames('etcd', cluster.config.replicas)) {
    const membership = etcdMembership(cluster, member);
    const flags = toFlags({ ...membership, 'data-dir': join(staged, 'etcd', membership.name) });
    await run(restoringProgram(), ['snapshot', 'restore', database, ...flags, ...more]);
  }
}

export function stageCopy(folder: DataFolder, staged: string, entry: 'etcd' | 'pki'): void {
  mkdirSync(join(staged, entry), { recursive: true, mode: 0o700 });
  if (existsSync(folder.path(entry))) cpSync(`${folder.path(entry)}/`, join(staged, entry), { recursive: true });
}

/** The same cluster with its API servers on ports that no client knows, so that they acknowledge no client's write. */
export async function outOfReach(config: ClusterConfig): Promise<ClusterConfig> {
  const ports = { ...config.ports };
  for (const name of replicaNames('apiserver', config.replicas))
    ports[name] = await pickPort([...Object.values(config.ports), ...Object.values(ports)]);
  return { ...config, ports };
}
