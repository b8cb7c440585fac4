export const service = (name, spec = {}, status = { loadBalancer: {} }) => ({
  metadata: { name, namespace: 'shop' },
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
