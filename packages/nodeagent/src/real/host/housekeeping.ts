import { existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Pod } from '@coracle/api';
import type { Housekeeping } from '../../model/host.ts';
import { discardFiles, measureDeletedFiles, measureFiles } from '../files/pod-files.ts';
import type { PodCgroups } from './cgroups.ts';
import { DiskReserve } from './disk-reserve.ts';
import { rotatedLogs } from './log-rotation.ts';
import { observeResources, sharesDisk } from './observations.ts';

/** Where the agent keeps its pods' files. */
export interface Layout {
  root: string;
  logs: string;
  podFolder(podUid: string): string;
  logDirectory(pod: Pod): string;
  messageFile(podUid: string, container: string, attempt: number): string;
}

export function linuxHousekeeping(layout: Layout, cgroups: PodCgroups): Housekeeping {
  const { root, logs, podFolder } = layout;
  const observations = (imageFolder?: string) => observeResources([root, logs, imageFolder ?? []].flat());
  return {
    observations,
    reserve: new DiskReserve(join(root, 'reserve')),
    pulledImagesFile: join(root, 'pulled-images.json'),

    pathsOf(pod) {
      const folder = podFolder(pod.metadata.uid);
      const onDisk = (pod.spec.volumes ?? []).filter(({ emptyDir }) => emptyDir && !emptyDir.medium);
      return {
        emptyDirs: new Map(onDisk.map(({ name }) => [name, join(folder, 'volumes', name)])),
        logsOf: (container) => join(layout.logDirectory(pod), container),
        others: [join(folder, 'hosts'), join(folder, 'messages')],
      };
    },
    measure: measureFiles,
    isOnOwnDisk: (path) => sharesDisk(path, [root, logs]),
    measureDeleted: (podUid, driver) =>
      measureDeletedFiles(cgroups.processes(podUid, driver), observations()['ephemeral-storage'].capacity),
    cgroupUsage: (...which) => cgroups.usage(...which),

    killPod: (podUid, driver) => cgroups.kill(podUid, driver),
    async discardPodFiles(podUid, signal) {
      const volumes = join(podFolder(podUid), 'volumes');
      for (const name of existsSync(volumes) ? readdirSync(volumes) : [])
        await discardFiles(join(volumes, name), signal);
      await discardFiles(join(podFolder(podUid), 'hosts'), signal);
    },
    async discardRun(podUid, { name, attempt, logPath }, files, signal) {
      const paths = [files?.layer?.path ?? [], files?.others ?? [], layout.messageFile(podUid, name, attempt)];
      for (const path of paths.flat()) await discardFiles(path, signal);
      for (const file of rotatedLogs(logPath)) await rm(file, { force: true });
    },
  };
}
