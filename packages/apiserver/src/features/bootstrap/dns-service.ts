import { type Cidr, cidrAddress, Services } from '@coracle/api';
import { addressClaim } from '@coracle/kinds';
import type { ServerContext } from '../../core/request/context.ts';

const DNS_OFFSET = 10;

/**
 * Gives the cluster's DNS the name that programs know it by. The Service selects no pods: a packet to its address finds
 * no endpoint, and so reaches the agent of its own node. A user's Service of this name is left as it is.
 */
export async function ensureDnsService({ store, objects, flags }: ServerContext<{ serviceClusterIpRange: Cidr }>) {
  const range = flags.serviceClusterIpRange;
  if (range.size <= DNS_OFFSET + 1) return;
  const clusterIP = cidrAddress(range, DNS_OFFSET);
  // Another Service can hold the address only from a time when the range was different.
  if (store.claimant(addressClaim(clusterIP))) return;
  await objects.ensure(Services, {
    metadata: {
      namespace: 'kube-system',
      name: 'kube-dns',
      labels: { 'k8s-app': 'kube-dns', 'kubernetes.io/cluster-service': 'true', 'kubernetes.io/name': 'KubeDNS' },
    },
    spec: {
      clusterIP,
      ports: [
        { name: 'dns', port: 53, protocol: 'UDP' },
        { name: 'dns-tcp', port: 53, protocol: 'TCP' },
      ],
    },
  });
}
