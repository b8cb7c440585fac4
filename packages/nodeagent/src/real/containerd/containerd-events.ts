import { backoff, pause } from '@coracle/client';
import type { RuntimeListener } from '../../model/runtime.ts';
import { RUNTIME_LABELS } from '../../model/runtime-config.ts';
import { type CriConnection, ignoreNotFound } from './cri-connection.ts';

const FILTERS = ['namespace=="k8s.io",topic=="/tasks/exit"', 'namespace=="k8s.io",topic~="^/images/"'];
const MAX_STATUS_DELAY_MS = 5000;

/** Follows containerd's events, so that nothing has to poll for exits. */
export async function watchContainerd(cri: CriConnection, listener: RuntimeListener, signal: AbortSignal) {
  for (let failures = 0; !signal.aborted; failures++) {
    if (await isServing(cri)) {
      failures = 0;
      await follow(cri, listener, signal);
      listener.connectionChanged();
    }
    await pause(backoff(failures / 4, 50, 1000), signal);
  }
}

/** CRI refuses calls for a moment after the socket opens, while it recovers its containers. */
function isServing(cri: CriConnection): Promise<boolean> {
  return cri.call('Version', {}, { timeoutSeconds: 5 }).then(
    () => true,
    () => false,
  );
}

async function follow(cri: CriConnection, listener: RuntimeListener, signal: AbortSignal): Promise<void> {
  const stream = cri.subscribe(FILTERS);
  const cancel = () => stream.cancel();
  signal.addEventListener('abort', cancel);
  stream.on('data', ({ topic, event }) => {
    if (topic !== '/tasks/exit') return listener.imagesChanged();
    const { id, containerId } = cri.decodeTaskExit(event.value);
    if (id && id === containerId) reportExit(cri, id, listener, signal).catch(() => listener.connectionChanged());
  });
  listener.connectionChanged();
  // An exit just before the subscription began is in no event, and may not be in CRI's status yet either.
  const secondLook = setTimeout(() => listener.connectionChanged(), 1000);
  await new Promise((resolve) => stream.on('error', resolve).on('end', resolve));
  clearTimeout(secondLook);
  signal.removeEventListener('abort', cancel);
}

/** CRI's status lags the event by a tenth of a second or more, so wait until it agrees. */
async function reportExit(cri: CriConnection, id: string, listener: RuntimeListener, signal: AbortSignal) {
  for (let delay = 40; !signal.aborted; delay = Math.min(delay * 1.4, MAX_STATUS_DELAY_MS)) {
    await pause(delay, signal);
    const answer =
      (await cri.call('ContainerStatus', { id }).catch(ignoreNotFound)) ??
      (await cri.call('PodSandboxStatus', { id }).catch(ignoreNotFound));
    const podUid = answer?.status.labels[RUNTIME_LABELS.podUid];
    if (!answer || !podUid) return;
    const { state } = answer.status;
    if (state === 'CONTAINER_EXITED' || state === 'SANDBOX_NOTREADY') return listener.podChanged(podUid);
  }
}
