// A dead node cannot report its death, so a living one keeps saying that it is alive, by renewing a Lease. The Node
// object would do, but it is large and widely watched, and a Lease is a few lines.
// Upstream's counterpart is k8s.io/component-helpers/apimachinery/lease, which the kubelet runs.
import { type Lease, Leases, messageOf, microTimestamp, type Node } from '@coracle/api';
import { type Environment, pause, sitOutOutage } from '@coracle/client';

const LEASE_NAMESPACE = 'kube-node-lease';
const RETRY_DELAY_MS = 500;

/** The node's heartbeat. When it stops, the node controller takes the node for dead. */
export async function renewLease(environment: Environment, { metadata }: Node, interval: number): Promise<void> {
  const { log, signal } = environment;
  const { name, uid } = metadata;
  const client = environment.client.with({ signal, timeoutMs: Math.min(interval, 4000) });
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid }];
  let lease: Lease | undefined;
  for (let failures = 0; !signal.aborted; ) {
    const spec = {
      holderIdentity: name,
      leaseDurationSeconds: Math.ceil((4 * interval) / 1000),
      renewTime: microTimestamp(),
    };
    try {
      lease ??= await client.find(Leases, { namespace: LEASE_NAMESPACE, name });
      const draft = {
        metadata: { ...lease?.metadata, namespace: LEASE_NAMESPACE, name, ownerReferences, managedFields: undefined },
        spec,
      };
      lease = await (lease ? client.update(Leases, draft) : client.create(Leases, draft));
      failures = 0;
    } catch (error) {
      lease = undefined;
      if (failures++ % 60 === 3) log.warn({ error: messageOf(error) }, "cannot renew the node's lease; retrying");
    }
    // The jitter spreads the renewals of nodes that started together.
    await pause(failures > 0 ? RETRY_DELAY_MS : interval * (0.9 + 0.1 * Math.random()), signal);
    if (failures > 0) await sitOutOutage(client.connection.servers, RETRY_DELAY_MS, signal);
  }
}
