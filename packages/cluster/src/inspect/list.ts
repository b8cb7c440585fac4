import { messageOf } from '@coracle/api';
import { DataFolder } from '../parts/folder/data-folder.ts';
import { knownNames } from '../parts/folder/names.ts';
import { listProcesses } from '../parts/supervisor/supervisor.ts';
import type { Caller } from '../system/caller.ts';

export interface ListedCluster {
  name: string;
  /** Whether any of its processes runs. `status` says whether they are ready. */
  running: boolean;
  dir: string;
  kubeconfig: string;
  context: string;
}

/** The user's clusters that have a name. A folder that cannot be read is reported, and hides no other. */
export function listClusters({ notify }: Caller = {}): ListedCluster[] {
  return knownNames().flatMap((name) => {
    try {
      const folder = DataFolder.named(name);
      if (!folder.holdsCluster()) return [];
      const running = listProcesses(folder).length > 0;
      return [{ name, running, dir: folder.root, kubeconfig: folder.kubeconfig, context: folder.contextName }];
    } catch (error) {
      notify?.(`Cannot read the cluster ${name}: ${messageOf(error)}`);
      return [];
    }
  });
}
