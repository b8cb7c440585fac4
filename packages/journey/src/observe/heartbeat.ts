// A node's Ready condition changes only after a grace period. Its Lease shows sooner that it has fallen silent.
import { type Lease, Leases } from '@coracle/api';
import { type Client, pause } from '@coracle/client';

export const NODE_LEASES = 'kube-node-lease';

const SLACK_MS = 2500;
/** A node that is still Ready after this long a silence has a clock that differs from the reader's. */
const MAX_BELIEVED_MS = 90_000;
const MAX_WAIT_MS = 15_000;

/** For how long the node has been silent, if its heartbeat is overdue. It renews four times in a Lease's duration. */
export function overdueSilenceMs(lease: Lease | undefined, now: number): number | undefined {
  const { renewTime = '', leaseDurationSeconds = 40 } = lease?.spec ?? {};
  const silence = now - Date.parse(renewTime);
  return silence > (leaseDurationSeconds * 1000) / 4 + SLACK_MS && silence < MAX_BELIEVED_MS ? silence : undefined;
}

/** For a node that does not answer, which may be dead or only out of reach. Waits until its heartbeat comes or is overdue. */
export async function awaitHeartbeat(client: Client, known: Lease): Promise<{ silenceMs?: number }> {
  const deadline = Date.now() + MAX_WAIT_MS;
  for (;;) {
    const asked = Date.now();
    const lease = (await client.get(Leases, known.metadata).catch(() => undefined)) ?? known;
    const silenceMs = overdueSilenceMs(lease, asked);
    if (silenceMs || lease === known || lease.spec.renewTime !== known.spec.renewTime || asked > deadline)
      return { silenceMs };
    await pause(500);
  }
}
