// A process can answer its health check while nothing can be stored. This looks at the places where data goes.
import { statfsSync } from 'node:fs';
import { messageOf } from '@coracle/api';
import { type OrphanedVolume, orphanedVolumes } from '../manage/orphaned-volumes.ts';
import { ETCD_HEALTH_PATH } from '../parts/control-plane.ts';
import { identities } from '../parts/credentials/identities.ts';
import { requireConfig } from '../parts/folder/config.ts';
import { type DataFolder, shellWord } from '../parts/folder/data-folder.ts';
import { refusedArchives } from '../parts/images/migration.ts';
import { ImageStore } from '../parts/images/store.ts';
import { LocalCluster, replicaNames } from '../parts/local-cluster.ts';
import { outcomeOf, readReceipt } from '../parts/nodes/image-receipts.ts';
import { recordedNodes } from '../parts/nodes/namespaces.ts';
import { answersOk, ask } from '../parts/supervisor/probe.ts';
import { findProcess, listProcesses } from '../parts/supervisor/supervisor.ts';

/** etcd sets aside 64 MB for each next file of its log. */
const MIN_FREE_BYTES = 100e6;
const NEARLY_FULL = 0.9;

export interface StorageProblem {
  reason: 'DiskFull' | 'EtcdFull' | 'EtcdNearlyFull' | 'ImageRefused' | 'VolumesUnknown';
  message: string;
}

export interface StorageReport {
  problems: StorageProblem[];
  orphanedVolumes: OrphanedVolume[];
}

const megabytes = (bytes: number) => `${Number((bytes / 1e6).toFixed(1))} MB`;

function diskProblems({ root }: DataFolder): StorageProblem[] {
  const { bavail, bsize, files, ffree } = statfsSync(root);
  // A file system that makes inodes as it goes reports none at all.
  const isOutOfInodes = files > 0 && ffree === 0;
  if (bavail * bsize >= MIN_FREE_BYTES && !isOutOfInodes) return [];
  const left = isOutOfInodes ? 'no inodes are' : `${megabytes(bavail * bsize)} is`;
  const message = `The disk that holds ${root} is full: ${left} left. Writes and new pods can fail until you free some space.`;
  return [{ reason: 'DiskFull', message }];
}

async function memberProblem(cluster: LocalCluster, name: string): Promise<StorageProblem | undefined> {
  const url = `https://127.0.0.1:${cluster.port(name)}`;
  const tls = await cluster.tlsAs('apiserver-to-etcd', identities.apiServerToEtcd);
  // A member that does not answer is shown as not ready.
  const metrics = await ask(`${url}/metrics`, tls).catch(() => undefined);
  const metric = (key: string) => Number(metrics?.body.match(new RegExp(`^etcd_${key} (.+)$`, 'm'))?.[1]);
  const quota = metric('server_quota_backend_bytes');
  const [size, inUse] = [metric('mvcc_db_total_size_in_bytes'), metric('mvcc_db_total_size_in_use_in_bytes')];
  if (!(quota > 0)) return undefined;

  const raise = cluster.folder.command(`up --flag etcd:quota-backend-bytes=${2 * Math.max(quota, size)}`);
  const figures = `it takes ${megabytes(size)}, and its quota is ${megabytes(quota)}`;
  const cure = `Delete objects that are not needed, or raise the quota with: ${raise}`;
  const hasAlarm = !(await answersOk(`${url}/health`, tls)) && (await answersOk(url + ETCD_HEALTH_PATH, tls));
  if (hasAlarm || size >= quota)
    return { reason: 'EtcdFull', message: `etcd is full and refuses new writes: ${figures}. ${cure}` };
  if (inUse < quota * NEARLY_FULL) return undefined;
  return { reason: 'EtcdNearlyFull', message: `etcd is nearly full: ${figures}. ${cure}` };
}

/** The members hold the same data, so the worst of them speaks for all. */
async function etcdProblems(cluster: LocalCluster): Promise<StorageProblem[]> {
  const members = replicaNames('etcd', cluster.config.replicas).filter((name) => findProcess(cluster.folder, name));
  const problems = await Promise.all(members.map((name) => memberProblem(cluster, name)));
  const worst = problems.find((problem) => problem?.reason === 'EtcdFull') ?? problems.find(Boolean);
  return worst ? [worst] : [];
}

function imageProblems(folder: DataFolder): StorageProblem[] {
  const store = new ImageStore(folder);
  const images = store.images();
  const refusedBy = (node: string) => {
    const receipt = readReceipt(folder, node);
    return images.flatMap((image) => {
      const refusal = outcomeOf(receipt, image)?.refusal;
      const remove = folder.command(`image remove ${shellWord(image.name)}`);
      return refusal ? [`${node} could not import ${image.name}: ${refusal}. Load it again, or run: ${remove}`] : [];
    });
  };
  const messages = [
    ...recordedNodes(folder).flatMap(refusedBy),
    ...refusedArchives(folder).map(
      ({ archive, reason }) => `${reason} Load its images again, and delete ${shellWord(archive)}.`,
    ),
    ...store
      .damagedRecords()
      .map((file) => `The record of an image is damaged. Load that image again, or delete ${shellWord(file)}.`),
  ];
  return messages.map((message) => ({ reason: 'ImageRefused', message }));
}

export async function storageProblems(folder: DataFolder): Promise<StorageProblem[]> {
  const etcd = folder.isJoined ? [] : await etcdProblems(new LocalCluster(folder, requireConfig(folder)));
  return [...diskProblems(folder), ...etcd, ...imageProblems(folder)];
}

export async function inspectStorage(folder: DataFolder): Promise<StorageReport> {
  const problems = await storageProblems(folder);
  if (folder.isJoined || listProcesses(folder).length === 0) return { problems, orphanedVolumes: [] };
  const cluster = new LocalCluster(folder, requireConfig(folder));
  const orphans = await orphanedVolumes(cluster).catch((error) => {
    problems.push({ reason: 'VolumesUnknown', message: `Cannot look for orphaned volumes: ${messageOf(error)}` });
    return [];
  });
  return { problems, orphanedVolumes: orphans };
}
