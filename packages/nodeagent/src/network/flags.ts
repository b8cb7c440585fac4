import { type FlagValues, flag, flagTypes, optionalFlag } from '@coracle/component';

export const networkFlags = {
  cniConfDir: flag(
    flagTypes.path,
    '/etc/cni/net.d',
    "where to write the pods' CNI configuration, for containerd to read",
  ),
  clusterCidr: flag(flagTypes.cidr, '10.244.0.0/16', "the range that every node's pod range is taken from"),
  serviceClusterIpRange: flag(flagTypes.cidr, '10.96.0.0/16', "the range of Services' cluster IPs"),
  loadBalancerRange: optionalFlag(flagTypes.cidr, "the range of LoadBalancer Services' addresses"),
  clusterDns: optionalFlag(flagTypes.ipv4, 'where pods find DNS (default: the tenth address of the Service range)'),
  clusterDomain: flag(flagTypes.text, 'cluster.local', "the DNS suffix of the cluster's names"),
  machineAddress: optionalFlag(flagTypes.ipv4, 'the address that pods get for host.coracle.internal (default: none)'),
  resolvConf: flag(flagTypes.path, '/etc/resolv.conf', 'the resolvers for names outside the cluster'),
};

export type NetworkFlags = FlagValues<typeof networkFlags>;
