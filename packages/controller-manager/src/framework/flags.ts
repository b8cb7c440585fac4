import { createPrivateKey, X509Certificate } from 'node:crypto';
import { messageOf } from '@coracle/api';
import { type FlagValues, flag, flagTypes, leaderFlags, optionalFlag } from '@coracle/component';

const { cidr, duration, file, integer } = flagTypes;

export const flags = {
  clusterCidr: optionalFlag(cidr, 'the addresses of all pods; without it, nodes get no pod range'),
  nodeCidrMaskSize: flag(integer, '24', "the prefix length of each node's pod range"),
  serviceClusterIpRange: optionalFlag(cidr, "the API server's range for Services"),
  loadBalancerRange: optionalFlag(cidr, 'addresses for LoadBalancer Services; as large as the Service range'),
  rootCaFile: optionalFlag(file, "what pods verify the API server with (default: the kubeconfig's authority)"),
  clusterSigningCertFile: optionalFlag(file, 'the authority that signs approved CertificateSigningRequests'),
  clusterSigningKeyFile: optionalFlag(file, "that authority's private key"),
  clusterSigningDuration: flag(duration, '8760h', 'the longest life of a certificate that it signs'),
  nodeMonitorGracePeriod: flag(duration, '50s', 'how long a node may be silent before it counts as unreachable'),
  jobBackOff: flag(duration, '10s', "the first pause before a Job's failed pod is replaced"),
  terminatedPodGcThreshold: flag(integer, '12500', 'how many finished pods are kept; 0 keeps all'),
  eventTtl: flag(duration, '1h', 'how long an Event is kept after it last happened'),
  horizontalPodAutoscalerSyncPeriod: flag(duration, '15s', 'how often each autoscaler reads its metrics'),
  ...leaderFlags,
};

export type Settings = FlagValues<typeof flags>;

/** Throws if flags that are each in order do not fit together. */
export function checkSettings(settings: Settings): void {
  const { clusterCidr, nodeCidrMaskSize, loadBalancerRange, serviceClusterIpRange } = settings;
  if (clusterCidr && (nodeCidrMaskSize < clusterCidr.prefixLength || nodeCidrMaskSize > 30)) {
    throw new Error(`--node-cidr-mask-size must be from ${clusterCidr.prefixLength} (that of --cluster-cidr) to 30`);
  }
  if (loadBalancerRange && loadBalancerRange.size < (serviceClusterIpRange?.size ?? Infinity)) {
    throw new Error('--load-balancer-range needs --service-cluster-ip-range, and must be at least as large');
  }
  checkAuthority(settings);
  if (Math.min(settings.nodeMonitorGracePeriod, settings.eventTtl, settings.horizontalPodAutoscalerSyncPeriod) < 1000) {
    throw new Error(
      '--node-monitor-grace-period, --event-ttl and --horizontal-pod-autoscaler-sync-period must be 1s or more',
    );
  }
}

function checkAuthority({ clusterSigningCertFile: cert, clusterSigningKeyFile: key }: Settings): void {
  if (!cert && !key) return;
  try {
    if (!cert || !key) throw new Error('give both or neither');
    if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
      throw new Error('they do not belong together');
  } catch (error) {
    throw new Error(
      `--cluster-signing-cert-file and --cluster-signing-key-file must be a PEM certificate and its key: ${messageOf(error)}`,
    );
  }
}
