import { requireConfig } from '../../parts/folder/config.ts';
import type { DataFolder } from '../../parts/folder/data-folder.ts';
import { readJoinedNode } from '../../parts/folder/joined-node.ts';
import { withOwnersLock } from '../../parts/folder/lock.ts';
import { requireVisibleProcesses } from '../../parts/folder/owner.ts';
import { migrateArchives } from '../../parts/images/migration.ts';
import { digestsOf, ImageStore } from '../../parts/images/store.ts';
import { containerdListens } from '../../parts/nodes/containerd-socket.ts';
import { hasTaken, readReceipt } from '../../parts/nodes/image-receipts.ts';
import { initPid } from '../../parts/nodes/namespaces.ts';
import { startTimeoutMs } from '../../parts/supervisor/start-timeout.ts';
import { findProcess } from '../../parts/supervisor/supervisor.ts';
import { ClusterError } from '../../system/cluster-error.ts';
import { becomesTrue } from '../../system/wait.ts';

/** The real nodes whose disks are in this folder, running or not. */
export function nodesOf(folder: DataFolder): string[] {
  const joined = readJoinedNode(folder);
  return (joined ? [joined] : requireConfig(folder).nodes).map(({ name }) => name);
}

/** Waits for any containerd that is being restarted. */
export async function runningNodes(folder: DataFolder): Promise<string[]> {
  requireVisibleProcesses(folder.path('run'));
  const running = nodesOf(folder).filter((node) => initPid(folder, node) && findProcess(folder, `containerd/${node}`));
  for (const node of running) {
    if (!(await becomesTrue(() => containerdListens(folder, node), startTimeoutMs())))
      throw new ClusterError(
        `The containerd of ${node} does not answer. See: ${folder.command(`logs containerd/${node}`)}`,
      );
  }
  return running;
}

/** An earlier build is kept only to go back to. */
function dropReplacedBuilds(store: ImageStore): void {
  const receipts = nodesOf(store.folder).map((node) => readReceipt(store.folder, node));
  for (const { previous, ...image } of store.images()) {
    if (!previous || !receipts.some((receipt) => hasTaken(receipt, image))) continue;
    store.write(image);
    store.release(digestsOf([previous]));
  }
}

/** Lets one command at a time change the images. It needs no root. */
export function withStore<T>(folder: DataFolder, work: (store: ImageStore) => Promise<T>): Promise<T> {
  if (!folder.isJoined) requireConfig(folder);
  return withOwnersLock(folder, async () => {
    const store = new ImageStore(folder);
    store.prepare();
    await migrateArchives(store);
    dropReplacedBuilds(store);
    const result = await work(store);
    dropReplacedBuilds(store);
    return result;
  });
}
