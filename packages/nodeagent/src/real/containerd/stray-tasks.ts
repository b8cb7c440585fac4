// A start whose caller died can leave a task of containerd's that its CRI plugin takes for exited. That would block
// the removal of its container and of its pod's cgroup for ever.
import { constants } from 'node:os';
import { messageOf } from '@coracle/api';
import { type CriConnection, ignoreNotFound } from './cri-connection.ts';

export async function removeContainer(cri: CriConnection, id: string): Promise<void> {
  try {
    await cri.call('RemoveContainer', { id });
  } catch (error) {
    if (!messageOf(error).includes('cannot delete running task')) throw error;
    await endTask(cri, id);
    await cri.call('RemoveContainer', { id });
  }
}

export async function stopSandbox(cri: CriConnection, id: string): Promise<void> {
  await cri.call('StopPodSandbox', { id });
  const { containers } = await cri.call('ListContainers', { filter: { podSandboxId: id } });
  for (const container of containers) if (container.podSandboxId === id) await endTask(cri, container.id);
}

/** If the task has not quite ended when it is deleted, this fails, and the step's next attempt succeeds. */
async function endTask(cri: CriConnection, containerId: string): Promise<void> {
  await cri.call('Kill', { containerId, signal: constants.signals.SIGKILL, all: true }).catch(ignoreNotFound);
  await cri.call('Delete', { containerId }).catch(ignoreNotFound);
}
