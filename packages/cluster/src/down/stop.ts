import { existsSync, rmSync } from 'node:fs';
import { DataFolder } from '../parts/folder/data-folder.ts';
import { type JoinedNode, readJoinedNode } from '../parts/folder/joined-node.ts';
import { removeBridge } from '../parts/network/bridge.ts';
import { clearNodeNetwork } from '../parts/network/joined-machine.ts';
import { dropForeignNodes, recordedNodes } from '../parts/nodes/namespaces.ts';
import { powerOff } from '../parts/nodes/power.ts';
import { removeCgroup } from '../parts/supervisor/cgroups.ts';
import { closeScope } from '../parts/supervisor/scope.ts';
import { dropForeignProcesses, listProcesses, stopProcess } from '../parts/supervisor/supervisor.ts';
import { readRecord } from '../system/files.ts';
import { allFinished } from '../system/wait.ts';
import { findStrays, stopStrays } from './strays.ts';

/** While this file exists, `down` has a bridge and rules to look for. */
export const NETWORK_MARKER = 'network';
/** Holds the settings of a joined node for as long as the machine's network has its routes and rules. */
export const JOINED_NETWORK_MARKER = 'joined-network';

/** Clients stop before their servers, so that each can finish its last request. */
export async function stopProcesses(folder: DataFolder, isChosen: (name: string) => boolean): Promise<void> {
  const running = (group: RegExp) => listProcesses(folder).filter(({ name }) => group.test(name) && isChosen(name));
  for (const group of [/^(?!apiserver|etcd)/, /^apiserver/])
    await allFinished(running(group).map(({ name }) => stopProcess(folder, name)));
  // A leader hands over before it exits. If its successor is stopping too, it waits for that until it is killed.
  for (const { name } of running(/^etcd/)) await stopProcess(folder, name);
}

/** A power cut for the nodes. Goes by what was started and not by the configuration, which may be damaged. */
export async function stopEverything(folder: DataFolder): Promise<void> {
  const strays = findStrays(folder);
  // Should this be cut short, no controller is left to take the nodes for dead and replace their pods.
  await stopProcesses(folder, (name) => name.startsWith('controller-manager'));
  await stopStrays(strays);
  await allFinished(recordedNodes(folder).map((name) => powerOff(folder, name)));
  await stopProcesses(folder, () => true);

  const [bridged, joined] = [folder.path('run', NETWORK_MARKER), folder.path('run', JOINED_NETWORK_MARKER)];
  if (existsSync(bridged) || strays.nodes.some(({ plan }) => !plan.sharesNetwork)) await removeBridge(folder.id);
  const ranges = existsSync(joined)
    ? (readRecord<JoinedNode>(joined) ?? readJoinedNode(folder))
    : strays.nodes[0]?.plan.sharesNetwork;
  if (ranges) await clearNodeNetwork(ranges);
  for (const marker of [bridged, joined]) rmSync(marker, { force: true });
  await removeCgroup(folder.id);
  await closeScope(folder);
}

/**
 * A folder that was copied or moved while its cluster ran has the records of another folder's processes. Those of a
 * copy's original are left alone. Those that were moved away from can find none of their files, and are stopped.
 */
export async function disownForeignRecords(folder: DataFolder): Promise<void> {
  for (const root of new Set([...dropForeignProcesses(folder), ...dropForeignNodes(folder)])) {
    const origin = new DataFolder(root);
    if (existsSync(origin.path('run', 'processes'))) rmSync(folder.path('run', JOINED_NETWORK_MARKER), { force: true });
    else await stopEverything(origin);
  }
}
