import type { Descriptions } from '../format.ts';
import { appProtocol, conditions, loadBalancerAddress, portStatus, protocol, specAndStatus } from '../recurring.ts';

/** An EndpointSlice has these too. */
export const endpointFields = {
  targetRef: 'The object behind the address, usually a pod.',
  hostname: 'Its own DNS name under a headless Service, as HOSTNAME.SERVICE.',
  nodeName: 'The node that it is on.',
};

export const endpointPort = {
  _: 'A port on which the endpoints listen.',
  name: "Must equal the name of the Service's port whose traffic comes here.",
  port: "The number on the endpoint's side, which is the Service's `targetPort`.",
  protocol,
  appProtocol,
};

export const services: Descriptions = {
  Service: {
    _: 'One lasting address and DNS name for a changing set of pods. Connections are spread over those that are ready.',
    ...specAndStatus,
  },
  ServiceSpec: {
    _: 'Which pods get the traffic, at which ports, and from where it may come.',
    type: 'ClusterIP (the default) is reached from inside, NodePort also at every node, and LoadBalancer also through one of those. ExternalName is a DNS alias.',
    selector: 'The labels of the pods that get the traffic. Without it, you write the EndpointSlices yourself.',
    ports: 'The ports that it offers, and where each leads.',
    clusterIP:
      "Its address inside the cluster, normally chosen by the server. None makes it headless: DNS then gives the pods' addresses.",
    clusterIPs: 'Its addresses, one for each IP family. The first is `clusterIP`.',
    ipFamilies: 'The family of each of `clusterIPs`: IPv4 or IPv6.',
    ipFamilyPolicy: 'Whether it gets both families: SingleStack (the default), PreferDualStack or RequireDualStack.',
    externalIPs: 'Further addresses at which nodes take its traffic. It is up to you to route them to a node.',
    externalName: 'For the type ExternalName: the DNS name that it stands for.',
    sessionAffinity: 'ClientIP keeps sending each client to the same pod. Default None.',
    sessionAffinityConfig: 'How long a client stays with its pod.',
    externalTrafficPolicy:
      "For traffic from outside: Cluster (the default) uses any pod. Local uses only the receiving node's, and keeps the client's address.",
    internalTrafficPolicy:
      "For traffic from inside: Cluster (the default) uses any pod. Local uses only those on the client's node.",
    trafficDistribution: 'A wish for nearby pods where there are any: PreferClose, PreferSameZone or PreferSameNode.',
    healthCheckNodePort:
      'For a LoadBalancer with the policy Local: the port at which each node says whether it has a pod.',
    publishNotReadyAddresses:
      'Treat its pods as ready even if they are not, so that peers can find each other while they start.',
    allocateLoadBalancerNodePorts: 'Whether a LoadBalancer also gets node ports. Default true.',
    loadBalancerClass: "Which controller is to provide the load balancer, in place of the cluster's usual one.",
    loadBalancerIP: 'Deprecated: an address to ask the load balancer for, which not every provider heeds.',
    loadBalancerSourceRanges: 'Let only clients in these CIDR ranges through the load balancer.',
  },
  ServicePort: {
    _: 'One port of a Service.',
    name: 'A DNS label that tells the ports apart. Needed if there are several.',
    port: 'The number that clients connect to.',
    targetPort:
      "Where that leads on a pod: a number, or the name of a container's port. By default, the same as `port`.",
    nodePort: 'The port on every node, for a NodePort or LoadBalancer. By default a free one, usually in 30000-32767.',
    protocol,
    appProtocol,
  },
  SessionAffinityConfig: { _: 'Settings for `sessionAffinity`.', clientIP: 'Those for the affinity ClientIP.' },
  ClientIPConfig: {
    _: 'Affinity that goes by the address of the client.',
    timeoutSeconds: 'A client that stays away this long may get another pod. Default 10800, and at most 86400.',
  },
  ServiceStatus: {
    _: 'What has been set up for a Service.',
    loadBalancer: 'For the type LoadBalancer: where it can be reached.',
    conditions,
  },
  LoadBalancerStatus: {
    _: 'What the provider of a load balancer reports.',
    ingress: 'The addresses to give to clients. Empty until the load balancer is ready.',
  },
  LoadBalancerIngress: {
    ...loadBalancerAddress,
    ipMode:
      'VIP (the default) if packets reach nodes still addressed to `ip`. Proxy if they come addressed to a node or pod.',
  },
  PortStatus: portStatus,

  Endpoints: {
    _: 'The addresses behind the Service of the same name. Deprecated in favour of EndpointSlice.',
    subsets: 'The addresses, grouped by the ports that they offer.',
  },
  EndpointSubset: {
    _: 'Addresses that all offer the same ports.',
    addresses: 'Those that are ready for traffic.',
    notReadyAddresses: 'Those that get no traffic, because they are starting or fail their readiness probe.',
    ports: 'The ports that each of them offers.',
  },
  EndpointAddress: {
    _: 'One backend of a Service.',
    ip: 'Where to send traffic. Loopback and link-local addresses are refused.',
    ...endpointFields,
  },
  EndpointPort: endpointPort,
};
