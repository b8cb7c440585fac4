// What the keepers' volumes hold, read from the disk: a fault may have left no way to ask the pods.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { localVolumePath, PersistentVolumeClaims } from '@coracle/api';
import { nodePaths } from '../../../packages/cluster/src/parts/nodes/power.ts';
import type { TestCluster } from '../../support/cluster.ts';
import { type History, isA, now } from '../history.ts';
import { nodeNames } from '../workloads/rollouts.ts';
import { claimOn } from '../workloads/volumes.ts';

export function readVolumes({ folder }: TestCluster, history: History, when: string): void {
  const claims = history.commits.flatMap(({ object }) => (isA(PersistentVolumeClaims, object) ? object : []));
  for (const node of nodeNames) {
    const volume = claims.find(({ metadata, spec }) => metadata.name === claimOn(node) && spec.volumeName)?.spec
      .volumeName;
    if (!volume) continue;
    const path = join(nodePaths(folder, node).hostPathRoot, localVolumePath(volume));
    const names = existsSync(path) ? readdirSync(path) : [];
    const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(path, name), 'utf8').trim()]));
    history.volumeReadings.push({ node, at: now(), when, files });
  }
}
