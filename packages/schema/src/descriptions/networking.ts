import { endpointFields, endpointPort } from './core/services.ts';
import type { Descriptions } from './format.ts';
import { conditions, loadBalancerAddress, portStatus, protocol, spec, specAndStatus } from './recurring.ts';

export const networking: Descriptions = {
  NetworkPolicy: {
    _: 'A firewall for pods. Once any policy covers a pod in one direction, only what some policy allows gets through.',
    spec,
  },
  NetworkPolicySpec: {
    _: 'Which pods are covered, and which connections they may have. Replies are always let through.',
    podSelector: "The pods that it covers, in the policy's namespace. An empty selector covers them all.",
    policyTypes: 'The directions that it covers. By default Ingress, and also Egress if there are `egress` rules.',
    ingress: 'The connections that may come in. One matching rule is enough; with no rules, this policy allows none.',
    egress: 'The connections that may go out. One matching rule is enough. Remember to allow DNS.',
  },
  NetworkPolicyIngressRule: {
    _: 'Allows incoming connections that match both `from` and `ports`.',
    from: 'Who may connect: any one of these. If empty, anyone.',
    ports: 'The ports of the covered pods that they may connect to. If empty, all.',
  },
  NetworkPolicyEgressRule: {
    _: 'Allows outgoing connections that match both `to` and `ports`.',
    to: 'Where the covered pods may connect to: any one of these. If empty, anywhere.',
    ports: 'The ports there that they may connect to. If empty, all.',
  },
  NetworkPolicyPeer: {
    _: 'The other end of a connection: pods or addresses. Where both selectors are set, a pod must match both.',
    podSelector: "Pods with these labels. They are in the policy's namespace, unless `namespaceSelector` is set.",
    namespaceSelector: 'Pods in the namespaces that have these labels. An empty selector means every namespace.',
    ipBlock: 'A range of addresses, usually outside the cluster. It cannot be combined with the selectors.',
  },
  IPBlock: {
    _: 'A range of addresses, which may have holes.',
    cidr: 'The range, such as 192.0.2.0/24.',
    except: 'Smaller ranges within it that are left out.',
  },
  NetworkPolicyPort: {
    _: 'A port, or a range of ports.',
    protocol,
    port: "A number, or the name of a container's port. Without it, every port of the protocol.",
    endPort: 'Makes it a range, from a numeric `port` up to and including this one.',
  },

  Ingress: {
    _: 'Routes HTTP and HTTPS from outside to Services, by host name and path. An ingress controller carries it out.',
    ...specAndStatus,
  },
  IngressSpec: {
    _: 'Which requests go where.',
    ingressClassName:
      'The IngressClass whose controller is to serve it. Left out, it is the default class, if there is one.',
    rules: 'The routes, grouped by host name.',
    defaultBackend: 'Gets the requests that no rule matches. Needed if there are no rules.',
    tls: 'The certificates for serving HTTPS, chosen by the name that the client asks for.',
  },
  IngressRule: {
    _: 'The routes for one host name.',
    host: 'Such as shop.example.com, or *.example.com, where the star is exactly one label. If empty, any host.',
    http: "Where that host's requests go, by path.",
  },
  HTTPIngressRuleValue: { _: 'Routes by path.', paths: 'The longest path that matches wins, and Exact beats Prefix.' },
  HTTPIngressPath: {
    _: 'Sends the requests for one path to a backend.',
    path: 'What to compare the URL with. It begins with a slash.',
    pathType:
      'Exact takes only that path. Prefix goes by whole segments: /a takes /a/b, but not /ab. ImplementationSpecific is up to the controller.',
    backend: 'Where these requests go.',
  },
  IngressBackend: {
    _: 'What answers a request. Give either `service` or `resource`.',
    service: "A Service in the Ingress's namespace.",
    resource: 'An object of another kind that the controller understands, such as a storage bucket.',
  },
  IngressServiceBackend: {
    _: 'One port of a Service.',
    name: 'The Service whose pods get the requests.',
    port: 'Which of its ports to use.',
  },
  ServiceBackendPort: {
    _: "Picks one of a Service's ports, either by name or by number.",
    name: "The port's `name` in the Service.",
    number: 'Its `port` in the Service, and not its `targetPort`.',
  },
  IngressTLS: {
    _: 'A certificate, and the names to serve it for.',
    hosts: 'The host names, which the certificate must be valid for.',
    secretName: "A Secret in the Ingress's namespace, with the keys tls.crt and tls.key.",
  },
  IngressStatus: { _: 'What the ingress controller reports.', loadBalancer: 'Where the Ingress can be reached.' },
  IngressLoadBalancerStatus: {
    _: 'The front door of an Ingress.',
    ingress: 'The addresses that its host names should resolve to.',
  },
  IngressLoadBalancerIngress: loadBalancerAddress,
  IngressPortStatus: portStatus,

  IngressClass: {
    _: 'Stands for one ingress controller. The annotation ingressclass.kubernetes.io/is-default-class makes it the default.',
    spec,
  },
  IngressClassSpec: {
    _: 'Who serves the Ingresses of a class.',
    controller: 'The name that the controller answers to, such as example.com/ingress. It cannot be changed.',
    parameters: 'An object with further settings for that controller.',
  },
  IngressClassParametersReference: {
    _: 'Points to the settings of an IngressClass.',
    apiGroup: 'The API group of their kind. Leave it out for the core group.',
    kind: 'What sort of object holds them.',
    name: "That object's `metadata.name`.",
    scope: 'Cluster (the default), or Namespace if that object is in one.',
    namespace: 'Which namespace, for the scope Namespace.',
  },

  ServiceCIDR: { _: 'A range from which Services get their cluster IPs. Add one if they run out.', ...specAndStatus },
  ServiceCIDRSpec: {
    _: 'The addresses that Services may be given.',
    cidrs: 'Such as 10.96.0.0/16, and at most one for each IP family. A range cannot be changed.',
  },
  ServiceCIDRStatus: { _: 'Whether new Services get addresses from the range.', conditions },
  IPAddress: {
    _: "Records that an address, which is this object's name, is taken. The API server makes one for each cluster IP.",
    spec: 'What the address is used for.',
  },
  IPAddressSpec: { _: 'The use of one address.', parentRef: 'The object that has the address, usually a Service.' },
  ParentReference: {
    _: 'Points to the holder of an address.',
    group: 'Its API group. Empty for the core group.',
    resource: 'Its resource, such as services.',
    namespace: 'The namespace that it is in.',
    name: 'Its `metadata.name`.',
  },
};

export const discovery: Descriptions = {
  EndpointSlice: {
    _: 'Some of the addresses behind a Service, which its label kubernetes.io/service-name names. Nodes route by these.',
    addressType: 'IPv4 or IPv6, for all of its addresses; FQDN is deprecated. It cannot be changed.',
    endpoints: 'The backends, usually one for each pod. At most 1000.',
    ports: 'The ports that each of them offers.',
  },
  Endpoint: {
    _: 'One backend of a Service.',
    addresses: 'Where to send traffic. Only the first is used.',
    conditions: 'Whether it should get traffic.',
    ...endpointFields,
    zone: 'The zone that it is in.',
    hints: 'Which clients should favour it, so that traffic stays near.',
    deprecatedTopology: 'Left over from v1beta1, and cannot be written. Use `nodeName` and `zone`.',
  },
  EndpointConditions: {
    _: 'The state of a backend.',
    ready: 'Whether it should get new connections: it serves, and is not terminating. Unset means true.',
    serving: 'Whether its pod is ready, even while that is being deleted. Unset means true.',
    terminating: 'Whether its pod is being deleted. Unset means false.',
  },
  EndpointHints: {
    _: "How a Service's `trafficDistribution` works out for one backend.",
    forZones: 'The zones whose clients should use it.',
    forNodes: 'The nodes whose clients should use it.',
  },
  ForZone: { _: 'A zone that a backend is meant for.', name: 'As in the label topology.kubernetes.io/zone.' },
  ForNode: { _: 'A node that a backend is meant for.', name: "The Node's `metadata.name`." },
  EndpointPort: endpointPort,
};
