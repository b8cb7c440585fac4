export const network = {
  podRange: '10.244.0.0/24',
  clusterRange: '10.244.0.0/16',
  virtualRanges: ['10.96.0.0/16'],
  dnsAddress: '10.96.0.10',
};

export const service = (name, spec = {}, status = { loadBalancer: {} }) => ({
  metadata: { name, namespace: 'shop', uid: name },
  spec: { type: 'ClusterIP', clusterIP: '10.96.0.20', ports: [{ name: 'http', protocol: 'TCP', port: 80 }], ...spec },
  status,
});

export const endpoint = (address, more = {}) => ({
  addresses: [address],
  conditions: { ready: true },
  nodeName: 'far',
  ...more,
});

export const slice = (endpoints, port = { name: 'http', protocol: 'TCP', port: 8080 }) => ({
  endpoints,
  ports: [port],
});
